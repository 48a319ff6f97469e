/* Runs the firmware's gauge and features, for training. Outputs are [step][node]. */
#include "agent/features.h"
#include "streams.h"

void fs_trace_gauges(const fs_streams *streams, uint8_t *kind, int16_t *height, bool *surging) {
    for (size_t node = 0; node < streams->nodes; node++) {
        fs_gauge gauge;
        fs_gauge_init(&gauge);
        for (size_t at = node; at < streams->steps * streams->nodes; at += streams->nodes) {
            kind[at] = fs_gauge_step(&gauge, &streams->sites[node], streams->level[at]);
            height[at] = gauge.height;
            surging[at] = gauge.surging;
        }
    }
}

/* `kind` and `height` are those that fs_trace_gauges() wrote. */
void fs_trace_features(const fs_streams *streams, const uint8_t *kind, const int16_t *height,
                       int16_t (*terms)[FS_AGENT_TERMS], int16_t (*inputs)[FS_FEATURE_COUNT]) {
    for (size_t node = 0; node < streams->nodes; node++) {
        const fs_agent_site *site = &streams->sites[node];
        fs_gauge gauge;
        fs_features features;
        fs_gauge_init(&gauge);
        fs_features_init(&features);
        for (size_t step = 0, at = node; step < streams->steps; step++, at += streams->nodes) {
            (void)fs_gauge_step(&gauge, site, streams->level[at]);
            for (unsigned slot = 0; slot < FS_AGENT_LEADERS; slot++) {
                const ptrdiff_t sent = fs_arriving(streams, step, node, slot);
                if (sent >= 0 && kind[sent] != FS_NEWS_NONE) {
                    const uint16_t sent_step = (uint16_t)((size_t)sent / streams->nodes);
                    (void)fs_features_hear(&features, slot, 0, sent_step, height[sent]);
                }
            }
            fs_features_step(&features, site, &gauge, terms[at]);
            fs_features_inputs(site, terms[at], inputs[at]);
        }
    }
}
