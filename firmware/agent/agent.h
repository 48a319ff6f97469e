/* Predicts the onset of a surge at this node, from its own level and its leaders' onsets. */
#ifndef FS_AGENT_H
#define FS_AGENT_H

#include <stdbool.h>
#include <stdint.h>

#include "agent/features.h"
#include "generated/lstm.h"

#define FS_AGENT_LEADERS 3

/* A surge starts at onset_level and lasts until the level is below clear_level. */
typedef struct {
    int16_t onset_level;
    int16_t clear_level;
} fs_agent_levels;

typedef struct {
    bool onset;           /* A surge began in this step. */
    bool warning;         /* The prediction has just crossed the threshold: once an approach. */
    uint16_t probability; /* Of an onset within the model's horizon, of 65535; 0 in a surge. */
} fs_agent_outcome;

/* The caller owns it; its fields are private. */
typedef struct {
    const fs_lstm_weights *weights;
    fs_lstm_state lstm;
    fs_features features;
    fs_agent_levels levels;
    bool surging;
    bool armed;
} fs_agent;

/* `weights` must outlive the agent. With weights that fs_lstm_accepts() refuses, the agent still
 * reports onsets but predicts nothing. */
void fs_agent_init(fs_agent *agent, const fs_lstm_weights *weights, fs_agent_levels levels);

/* A leader's onset arrived, with its level. Slot 0 is the nearest; other slots than the
 * FS_AGENT_LEADERS are ignored. It takes effect in the next step. */
void fs_agent_hear(fs_agent *agent, unsigned leader, int16_t level);

/* Call once a step, at the pace the model was trained for, in a surge too. */
fs_agent_outcome fs_agent_step(fs_agent *agent, int16_t level);

#endif
