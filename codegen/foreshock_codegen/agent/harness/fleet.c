/* Runs whole agents side by side, as a fleet does. Outputs are [step][node]. */
#include "agent/agent.h"
#include "streams.h"

size_t fs_fleet_agent_size(void) {
    return sizeof(fs_agent);
}

size_t fs_fleet_news_size(void) {
    return sizeof(fs_agent_news);
}

/* `agents` has room for each node, and `news` for each step of each. */
void fs_fleet_run(const fs_streams *streams, fs_agent *agents, fs_agent_news *news,
                  uint16_t *probability, bool *warning, bool *sent, uint16_t *fallbacks) {
    const size_t nodes = streams->nodes;
    for (size_t node = 0; node < nodes; node++) {
        fs_agent_init(&agents[node], &fs_lstm_trained, &streams->sites[node]);
    }
    for (size_t step = 0; step < streams->steps; step++) {
        for (size_t node = 0, at = step * nodes; node < nodes; node++, at++) {
            fs_agent_sense(&agents[node], streams->level[at], &news[at]);
            sent[at] = news[at].kind != FS_NEWS_NONE;
        }
        for (size_t node = 0, at = step * nodes; node < nodes; node++, at++) {
            for (unsigned slot = 0; slot < FS_AGENT_LEADERS; slot++) {
                const ptrdiff_t arriving = fs_arriving(streams, step, node, slot);
                if (arriving >= 0) {
                    (void)fs_agent_hear(&agents[node], slot, &news[arriving]);
                }
            }
            const fs_agent_outcome outcome = fs_agent_predict(&agents[node]);
            probability[at] = outcome.probability;
            warning[at] = outcome.warning;
            fallbacks[node] = agents[node].fallbacks;
        }
    }
}
