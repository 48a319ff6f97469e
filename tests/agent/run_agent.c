/* Streams one node's levels and messages through the agent, and through its features alone. */
#include <stddef.h>
#include <string.h>

#include "agent/agent.h"

void run_agent(uint16_t version, int16_t onset_level, int16_t clear_level, size_t steps,
               const int16_t *level, const bool (*heard)[FS_AGENT_LEADERS],
               const int16_t (*heard_level)[FS_AGENT_LEADERS], uint16_t (*outcomes)[3],
               int16_t (*inputs)[FS_FEATURE_COUNT]) {
    fs_lstm_weights weights = fs_lstm_trained;
    weights.version = version;
    fs_agent agent;
    fs_features features;
    memset(&agent, 0x5A, sizeof agent); /* Neither may count on zeroed memory. */
    memset(&features, 0x5A, sizeof features);
    fs_agent_init(&agent, &weights, (fs_agent_levels){onset_level, clear_level});
    fs_features_init(&features, onset_level);

    for (size_t step = 0; step < steps; step++) {
        for (unsigned leader = 0; leader < FS_AGENT_LEADERS; leader++) {
            if (heard[step][leader]) {
                fs_agent_hear(&agent, leader, heard_level[step][leader]);
                fs_features_hear(&features, leader, heard_level[step][leader]);
            }
        }
        fs_agent_hear(&agent, FS_AGENT_LEADERS, INT16_MAX); /* No such slot, so no effect. */
        const fs_agent_outcome outcome = fs_agent_step(&agent, level[step]);
        outcomes[step][0] = outcome.onset;
        outcomes[step][1] = outcome.warning;
        outcomes[step][2] = outcome.probability;
        fs_features_step(&features, level[step], inputs[step]);
    }
}
