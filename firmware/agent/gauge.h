/* Follows the node's own level: whether it surges, and when its followers should hear of it. */
#ifndef FS_GAUGE_H
#define FS_GAUGE_H

#include <stdbool.h>
#include <stdint.h>

#include "agent/site.h"

/* In place of a level: this step has no reading. */
#define FS_AGENT_MISSING INT16_MIN

/* A height is in levels past the onset level, so higher is worse at every site. */
#define FS_HEIGHT_LIMIT 4095

enum {
    FS_NEWS_NONE,
    FS_NEWS_ONSET,
    FS_NEWS_END,
    FS_NEWS_LEVEL
};

typedef struct {
    int16_t height; /* Of the latest reading. */
    int16_t rise;   /* Since the step before; 0 at either end of a gap. */
    int16_t told_height;
    uint16_t untold_steps;
    bool started; /* There has been a reading. */
    bool present; /* This step has one. */
    bool surging;
} fs_gauge;

void fs_gauge_init(fs_gauge *gauge);

/* Takes a step's level, and returns the FS_NEWS_... that it makes. */
uint8_t fs_gauge_step(fs_gauge *gauge, const fs_agent_site *site, int16_t level);

#endif
