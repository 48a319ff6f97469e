/* What the agent has learned, as little-endian 32-bit words: the version, each change, the regret
 * and a checksum. The checksum also covers the shipped output layer and the site, so what was
 * learned for one model or place is never applied to another. */
#include "agent/agent.h"

enum {
    VERSION = 1,
    WORD = 4
};
enum {
    VERSION_AT = 0,
    CHANGES_AT = 1,
    REGRET_AT = CHANGES_AT + FS_LEARNER_WEIGHTS,
    CHECKSUM_AT = REGRET_AT + 1
};

static void put(uint8_t *block, size_t word, uint32_t value) {
    for (unsigned byte = 0; byte < WORD; byte++) {
        block[(WORD * word) + byte] = (uint8_t)(value >> (8 * byte));
    }
}

static uint32_t get(const uint8_t *block, size_t word) {
    uint32_t value = 0;
    for (unsigned byte = 0; byte < WORD; byte++) {
        value |= (uint32_t)block[(WORD * word) + byte] << (8 * byte);
    }
    return value;
}

/* One round of FNV-1a. */
static uint32_t mixed(uint32_t hash, uint16_t value) {
    return (hash ^ value) * UINT32_C(16777619);
}

static uint32_t checksum(const fs_agent *agent, const uint8_t *block) {
    uint32_t hash = mixed(UINT32_C(2166136261), (uint16_t)agent->weights->head_bias);
    for (unsigned unit = 0; unit < FS_LSTM_HIDDEN; unit++) {
        hash = mixed(hash, (uint16_t)agent->weights->head[unit]);
    }
    for (unsigned word = 0; word < FS_AGENT_SITE_WORDS; word++) {
        hash = mixed(hash, (uint16_t)agent->site.words[word]);
    }
    for (unsigned byte = 0; byte < WORD * CHECKSUM_AT; byte++) {
        hash = mixed(hash, block[byte]);
    }
    return hash;
}

bool fs_agent_worth_saving(const fs_agent *agent) {
    return fs_learner_worth_saving(&agent->learner);
}

void fs_agent_save(fs_agent *agent, uint8_t block[FS_AGENT_SAVED_SIZE]) {
    put(block, VERSION_AT, VERSION);
    for (unsigned unit = 0; unit < FS_LEARNER_WEIGHTS; unit++) {
        put(block, CHANGES_AT + unit, (uint32_t)agent->learner.changes[unit]);
    }
    put(block, REGRET_AT, (uint32_t)agent->learner.regret);
    put(block, CHECKSUM_AT, checksum(agent, block));
    agent->learner.unsaved = 0;
}

bool fs_agent_restore(fs_agent *agent, const uint8_t *block, size_t size) {
    if (size != (size_t)FS_AGENT_SAVED_SIZE || get(block, VERSION_AT) != VERSION ||
        get(block, CHECKSUM_AT) != checksum(agent, block)) {
        return false;
    }
    for (unsigned unit = 0; unit < FS_LEARNER_WEIGHTS; unit++) {
        agent->learner.changes[unit] = (int32_t)get(block, CHANGES_AT + unit);
    }
    agent->learner.regret = (int32_t)get(block, REGRET_AT);
    agent->learner.unsaved = 0;
    return true;
}
