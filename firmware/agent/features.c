#include "agent/features.h"

#include "agent/fixed.h"

enum {
    TRUST_BITS = 8,
    WEIGHT_BITS = 8,
    HEIGHT_GAIN = 8, /* 1024 levels make one in Q13. */
    RISE_GAIN = 16,
    /* No news is this late, and in a longer silence the sender's count may wrap. */
    FORGET_ORDER_STEPS = 1024,
};

enum {
    OWN_HEIGHT,
    OWN_RISE,
    GAP_0,
    RISE_0,
    GAP_1,
    RISE_1,
    GAP_2,
    RISE_2
};

void fs_features_init(fs_features *features) {
    for (unsigned slot = 0; slot < FS_AGENT_LEADERS; slot++) {
        fs_leader_trace *leader = &features->leaders[slot];
        leader->height = leader->arrived = 0;
        leader->boot = leader->former_boot = leader->step = leader->trust = 0;
        leader->silence = UINT16_MAX;
    }
}

static bool is_fresh(const fs_leader_trace *leader, uint16_t boot, uint16_t step) {
    if (boot != leader->boot) {
        /* Marks have no order. If the one that we took for the newer falls silent, we were wrong.
         */
        return boot != leader->former_boot || leader->trust == 0;
    }
    const uint16_t ahead = (uint16_t)(step - leader->step);
    return (ahead > 0 && ahead <= INT16_MAX) ||
           (leader->trust == 0 && leader->silence >= FORGET_ORDER_STEPS);
}

bool fs_features_hear(fs_features *features, unsigned slot, uint16_t boot, uint16_t step,
                      int16_t height) {
    if (slot >= FS_AGENT_LEADERS) {
        return false;
    }
    fs_leader_trace *leader = &features->leaders[slot];
    if (!is_fresh(leader, boot, step)) {
        return false;
    }
    if (boot != leader->boot) {
        leader->former_boot = leader->boot;
        leader->boot = boot;
    }
    leader->height = (int16_t)fs_within(height, FS_HEIGHT_LIMIT);
    if (leader->trust == 0) {
        leader->arrived = leader->height; /* Coming back is no rise. */
    }
    leader->step = step;
    leader->silence = 0;
    leader->trust = 1U << TRUST_BITS;
    return true;
}

static int16_t trusted(const fs_leader_trace *leader, int32_t term) {
    return (int16_t)((fs_within(term, FS_HEIGHT_LIMIT) * leader->trust) >> TRUST_BITS);
}

static void age(fs_leader_trace *leader, int16_t lag, int16_t heartbeat) {
    const int32_t on_its_way = leader->height - leader->arrived;
    leader->arrived = (int16_t)(leader->arrived + (lag > 1 ? on_its_way / lag : on_its_way));
    if (leader->silence >= heartbeat) {
        leader->trust = (uint16_t)((3U * leader->trust) >> 2U);
    }
    if (leader->silence < UINT16_MAX) {
        leader->silence++;
    }
}

void fs_features_step(fs_features *features, const fs_agent_site *site, const fs_gauge *own,
                      int16_t terms[FS_AGENT_TERMS]) {
    *terms++ = own->height;
    *terms++ = (int16_t)fs_within(own->rise, FS_HEIGHT_LIMIT);
    for (unsigned slot = 0; slot < FS_AGENT_LEADERS; slot++) {
        fs_leader_trace *leader = &features->leaders[slot];
        *terms++ = trusted(leader, leader->height - own->height - site->usual_gaps[slot]);
        *terms++ = trusted(leader, leader->height - leader->arrived);
        age(leader, site->lags[slot], site->heartbeat);
    }
}

static int32_t forecast(const fs_agent_site *site, const int16_t terms[FS_AGENT_TERMS]) {
    int32_t sum = 0;
    for (unsigned term = 0; term < FS_AGENT_TERMS; term++) {
        sum += (int32_t)site->forecast_weights[term] * terms[term];
    }
    return terms[OWN_HEIGHT] + site->forecast_bias + fs_rounded(sum, WEIGHT_BITS);
}

static int16_t signal_of(int32_t levels, int32_t gain) {
    return (int16_t)fs_within(levels * gain, INT16_MAX);
}

void fs_features_inputs(const fs_agent_site *site, const int16_t terms[FS_AGENT_TERMS],
                        int16_t inputs[FS_FEATURE_COUNT]) {
    *inputs++ = signal_of(terms[OWN_HEIGHT], HEIGHT_GAIN);
    *inputs++ = signal_of(terms[OWN_RISE], RISE_GAIN);
    *inputs++ = signal_of(forecast(site, terms), HEIGHT_GAIN);
    *inputs++ = signal_of(terms[GAP_0], HEIGHT_GAIN);
    *inputs++ = signal_of(terms[RISE_0], RISE_GAIN);
    *inputs++ = signal_of(terms[GAP_1] + terms[GAP_2], HEIGHT_GAIN / 2);
    *inputs++ = signal_of(terms[RISE_1], RISE_GAIN);
    *inputs = signal_of(terms[RISE_2], RISE_GAIN);
}
