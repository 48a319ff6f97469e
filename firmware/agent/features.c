#include "agent/features.h"

enum {
    SIGNAL_BITS = 13,
    HEIGHT_GAIN = 8,  /* 1024 levels make one. */
    RISE_GAIN = 16,   /* 512 levels make one. */
    AVERAGE_BITS = 3, /* The average spans about 8 steps. */
    FADE_BITS = 5,    /* A leader's onset fades over about 32 steps. */
};

static int16_t saturate(int32_t value) {
    if (value > INT16_MAX) {
        return INT16_MAX;
    }
    return (int16_t)(value < INT16_MIN ? INT16_MIN : value);
}

static int16_t height_of(const fs_features *features, int16_t level) {
    return saturate(((int32_t)level - features->onset_level) * HEIGHT_GAIN);
}

static int16_t track_rise(fs_features *features, int16_t level) {
    if (!features->started) {
        features->average = (int32_t)level * (1 << AVERAGE_BITS);
        features->started = true;
    }
    const int32_t rise = level - (features->average >> AVERAGE_BITS);
    features->average += rise;
    return saturate(rise * RISE_GAIN);
}

/* Rounds down, so that a silent leader ends up exactly like one never heard. */
static int16_t fade(int16_t recency) {
    return (int16_t)(((int32_t)recency * ((1 << FADE_BITS) - 1)) >> FADE_BITS);
}

void fs_features_init(fs_features *features, int16_t onset_level) {
    features->average = 0;
    for (unsigned leader = 0; leader < FS_FEATURE_LEADERS; leader++) {
        features->leaders[leader].recency = 0;
        features->leaders[leader].height = 0;
    }
    features->onset_level = onset_level;
    features->started = false;
}

void fs_features_hear(fs_features *features, unsigned leader, int16_t level) {
    if (leader < FS_FEATURE_LEADERS) {
        features->leaders[leader].recency = 1 << SIGNAL_BITS;
        features->leaders[leader].height = height_of(features, level);
    }
}

void fs_features_step(fs_features *features, int16_t level, int16_t inputs[FS_FEATURE_COUNT]) {
    *inputs++ = height_of(features, level);
    *inputs++ = track_rise(features, level);
    for (unsigned leader = 0; leader < FS_FEATURE_LEADERS; leader++) {
        fs_leader_trace *trace = &features->leaders[leader];
        *inputs++ = trace->recency;
        *inputs++ = (int16_t)(((int32_t)trace->height * trace->recency) >> SIGNAL_BITS);
        trace->recency = fade(trace->recency);
    }
}
