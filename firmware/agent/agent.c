#include "agent/agent.h"

_Static_assert(FS_AGENT_LEADERS == FS_FEATURE_LEADERS, "every leader needs its features");
_Static_assert(FS_LSTM_INPUTS == FS_FEATURE_COUNT, "the model was made for other features");

/* True in the step in which a surge begins. */
static bool track_surge(fs_agent *agent, int16_t level) {
    const bool was_surging = agent->surging;
    const int32_t bar = was_surging ? agent->levels.clear_level : agent->levels.onset_level;
    agent->surging = level >= bar;
    return agent->surging && !was_surging;
}

/* A warning or a surge disarms the agent until the prediction is below half the threshold, so
 * one that hovers about the threshold warns once. */
static bool track_warning(fs_agent *agent, uint16_t probability) {
    const uint16_t threshold = agent->weights->threshold;
    if (agent->surging || probability >= threshold) {
        const bool warning = agent->armed && !agent->surging;
        agent->armed = false;
        return warning;
    }
    if (2 * (int32_t)probability < threshold) {
        agent->armed = true;
    }
    return false;
}

void fs_agent_init(fs_agent *agent, const fs_lstm_weights *weights, fs_agent_levels levels) {
    agent->weights = weights;
    fs_lstm_reset(&agent->lstm);
    fs_features_init(&agent->features, levels.onset_level);
    agent->levels.onset_level = levels.onset_level;
    agent->levels.clear_level = levels.clear_level;
    agent->surging = false;
    agent->armed = true;
}

void fs_agent_hear(fs_agent *agent, unsigned leader, int16_t level) {
    fs_features_hear(&agent->features, leader, level);
}

fs_agent_outcome fs_agent_step(fs_agent *agent, int16_t level) {
    fs_agent_outcome outcome = {.onset = track_surge(agent, level)};
    if (!fs_lstm_accepts(agent->weights)) {
        return outcome;
    }
    int16_t inputs[FS_FEATURE_COUNT];
    fs_features_step(&agent->features, level, inputs);
    const uint16_t probability = fs_lstm_step(&agent->lstm, agent->weights, inputs);
    outcome.warning = track_warning(agent, probability);
    outcome.probability = agent->surging ? 0 : probability;
    return outcome;
}
