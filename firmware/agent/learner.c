#include "agent/learner.h"

#include "agent/fixed.h"

enum {
    HIDDEN_BITS = 13,
    PRECEDENT_BITS = 7,
    LOGIT_BITS = 12,
    CHANGE_BITS = 24,
    PROBABILITY_BITS = 16,
    TABLE_STEP_BITS = 10,
    PRODUCT_DROP_BITS = 6, /* So that 64 products add up within 32 bits. */
    RATE_BITS = 4,         /* The learning rate is 2^-RATE_BITS. */
    REGRET_BITS = 20,
    REGRET_MEMORY_BITS = 10, /* Regret spans about 1024 precedents. */
};

#define CERTAIN (INT32_C(1) << PROBABILITY_BITS)
#define CHANGE_LIMIT (INT32_C(4) << CHANGE_BITS)
#define REGRET_LIMIT (INT32_C(1) << REGRET_BITS) /* One prediction that was wholly wrong. */
#define UNSAVED_LIMIT (4 * CERTAIN)

/* The sigmoid of 0, -1/4, ... -12. */
static const uint16_t sigmoid_table[] = {
    32768, 28693, 24743, 21025, 17625, 14595, 11955, 9702, 7812, 6249, 4971, 3938, 3108,
    2446,  1921,  1506,  1179,  922,   720,   562,   439,  342,  267,  208,  162,  126,
    98,    77,    60,    47,    36,    28,    22,    17,   13,   10,   8,    6,    5,
    4,     3,     2,     2,     1,     1,     1,     1,    1,    0};

static int32_t sigmoid(int32_t logit) {
    const uint32_t largest = (12U << LOGIT_BITS) - 1;
    const uint32_t exact = logit < 0 ? 0U - (uint32_t)logit : (uint32_t)logit;
    const uint32_t size = exact < largest ? exact : largest;
    const uint16_t *entry = &sigmoid_table[size >> TABLE_STEP_BITS];
    const int32_t fraction = (int32_t)(size & ((1U << TABLE_STEP_BITS) - 1));
    const int32_t low = entry[0] - fs_rounded((entry[0] - entry[1]) * fraction, TABLE_STEP_BITS);
    return logit < 0 ? low : CERTAIN - 1 - low;
}

/* With `tuned` false, that of the shipped weights. */
static int32_t probability_of(const fs_learner *learner, const fs_lstm_weights *shipped,
                              const int16_t *hidden, bool tuned) {
    int32_t sum = 0;
    for (unsigned unit = 0; unit < FS_LEARNER_WEIGHTS; unit++) {
        const bool is_bias = unit == FS_LSTM_HIDDEN;
        const int32_t change = tuned ? learner->changes[unit] >> (CHANGE_BITS - LOGIT_BITS) : 0;
        const int32_t weight = (is_bias ? shipped->head_bias : shipped->head[unit]) + change;
        sum += (weight * (is_bias ? 1 << HIDDEN_BITS : hidden[unit])) >> PRODUCT_DROP_BITS;
    }
    return sigmoid(fs_rounded(sum, HIDDEN_BITS - PRODUCT_DROP_BITS));
}

static int32_t squared(int32_t error) {
    const int32_t half = error / 2;
    return (half * half) >> ((2 * (PROBABILITY_BITS - 1)) - REGRET_BITS);
}

/* Both errors are from before the precedent was learned, so the comparison is fair. Credit is
 * capped, so that a good past cannot excuse a bad present. */
static bool regrets(fs_learner *learner, int32_t error, int32_t shipped_error) {
    const int32_t kept = learner->regret - (learner->regret >> REGRET_MEMORY_BITS);
    learner->regret = fs_within(kept + squared(error) - squared(shipped_error), REGRET_LIMIT);
    return learner->regret == REGRET_LIMIT;
}

static void descend(fs_learner *learner, const fs_precedent *precedent, int32_t error) {
    for (unsigned unit = 0; unit < FS_LEARNER_WEIGHTS; unit++) {
        const int32_t input = unit < FS_LSTM_HIDDEN ? precedent->hidden[unit] : 1 << PRECEDENT_BITS;
        const int32_t step =
            fs_rounded(error * input, PROBABILITY_BITS + PRECEDENT_BITS + RATE_BITS - CHANGE_BITS);
        learner->changes[unit] = fs_within(learner->changes[unit] + step, CHANGE_LIMIT);
    }
    learner->unsaved = fs_within(learner->unsaved + fs_size_of(error), UNSAVED_LIMIT);
}

void fs_learner_init(fs_learner *learner) {
    for (unsigned unit = 0; unit < FS_LEARNER_WEIGHTS; unit++) {
        learner->changes[unit] = 0;
    }
    learner->regret = learner->unsaved = 0;
}

uint16_t fs_learner_predict(const fs_learner *learner, const fs_lstm_weights *shipped,
                            const int16_t hidden[FS_LSTM_HIDDEN]) {
    return (uint16_t)probability_of(learner, shipped, hidden, true);
}

bool fs_learner_learn(fs_learner *learner, const fs_lstm_weights *shipped,
                      const fs_precedent *precedent) {
    int16_t hidden[FS_LSTM_HIDDEN];
    for (unsigned unit = 0; unit < FS_LSTM_HIDDEN; unit++) {
        hidden[unit] = (int16_t)(precedent->hidden[unit] * (1 << (HIDDEN_BITS - PRECEDENT_BITS)));
    }
    const int32_t truth = precedent->verdict == FS_VERDICT_ONSET ? CERTAIN - 1 : 0;
    const int32_t error = truth - probability_of(learner, shipped, hidden, true);
    if (regrets(learner, error, truth - probability_of(learner, shipped, hidden, false))) {
        fs_learner_init(learner);
        learner->unsaved = UNSAVED_LIMIT; /* Or a reset would bring the bad weights back. */
        return true;
    }
    descend(learner, precedent, error);
    return false;
}

bool fs_learner_worth_saving(const fs_learner *learner) {
    return learner->unsaved == UNSAVED_LIMIT;
}
