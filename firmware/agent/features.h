/* Turns levels and leaders' onsets into the LSTM's inputs.
 * foreshock_codegen/agent/features.py gives the same bits, for training. */
#ifndef FS_FEATURES_H
#define FS_FEATURES_H

#include <stdbool.h>
#include <stdint.h>

#define FS_FEATURE_LEADERS 3
#define FS_FEATURE_COUNT (2 + (2 * FS_FEATURE_LEADERS))

typedef struct {
    int16_t recency; /* Q13: one when its onset arrives, fading to zero. */
    int16_t height;  /* Q13: its level then, from our onset level. */
} fs_leader_trace;

typedef struct {
    int32_t average; /* Of the recent levels, times 8. */
    fs_leader_trace leaders[FS_FEATURE_LEADERS];
    int16_t onset_level;
    bool started;
} fs_features;

void fs_features_init(fs_features *features, int16_t onset_level);

/* Ignores a leader that has no slot. */
void fs_features_hear(fs_features *features, unsigned leader, int16_t level);

/* Writes, in Q13: own height, own rise, then each leader's recency and faded height. */
void fs_features_step(fs_features *features, int16_t level, int16_t inputs[FS_FEATURE_COUNT]);

#endif
