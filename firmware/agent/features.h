/* Turns the node's own height and its leaders' news into the LSTM's inputs.
 * Training runs this same code, so it sees the same bits. */
#ifndef FS_FEATURES_H
#define FS_FEATURES_H

#include <stdbool.h>
#include <stdint.h>

#include "agent/gauge.h"
#include "agent/site.h"

#define FS_FEATURE_COUNT 8

typedef struct {
    int16_t height;  /* As last heard. */
    int16_t arrived; /* The height one lag ago, roughly: what has reached us by now. */
    uint16_t boot;   /* The sender's mark and number for that news. */
    uint16_t step;
    uint16_t former_boot;
    uint16_t silence; /* In steps; it stops at UINT16_MAX. */
    uint16_t trust;   /* Q8: one while its heartbeat is on time, then fading to zero. */
} fs_leader_trace;

typedef struct {
    fs_leader_trace leaders[FS_AGENT_LEADERS];
} fs_features;

void fs_features_init(fs_features *features);

/* False, and no effect, for news that is a repeat, was overtaken, is from before its sender
 * restarted, or has no slot. */
bool fs_features_hear(fs_features *features, unsigned slot, uint16_t boot, uint16_t step,
                      int16_t height);

/* Takes one step. The terms are in levels: own height and rise, then for each leader its gap (how
 * much further above us it is than usual) and its rise within its lag. A silent leader's fade to
 * zero. */
void fs_features_step(fs_features *features, const fs_agent_site *site, const fs_gauge *own,
                      int16_t terms[FS_AGENT_TERMS]);

/* Q13. Among them is the site's linear forecast of the highest height within the horizon. */
void fs_features_inputs(const fs_agent_site *site, const int16_t terms[FS_AGENT_TERMS],
                        int16_t inputs[FS_FEATURE_COUNT]);

#endif
