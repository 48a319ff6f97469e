/* What a Pastry node knows of the ring, and the next hop that follows from it. Sends nothing. */
#ifndef FS_OVERLAY_ROUTES_H
#define FS_OVERLAY_ROUTES_H

#include "base/id.h"

#define FS_LEAF_SET 16
#define FS_TABLE_ROWS 4 /* 16^4 ids; in a larger ring the leaf set does the remaining hops */
#define FS_TABLE_COLUMNS 16

typedef struct {
    fs_id self;
    /* In clockwise order from us. When full: the 8 that follow us, then the 8 before us. */
    fs_id leaves[FS_LEAF_SET];
    fs_id table[FS_TABLE_ROWS][FS_TABLE_COLUMNS];
    uint16_t filled[FS_TABLE_ROWS]; /* a bit for each column */
    uint16_t ungreeted;             /* a bit for each leaf that may not know of us */
    uint16_t revision;              /* changes whenever a next hop may have */
    uint8_t leaf_count;
} fs_routes;

void fs_routes_init(fs_routes *routes, const fs_id *self);

/* Returns whether the leaf set changed. */
bool fs_routes_learn(fs_routes *routes, const fs_id *peer);

/* Where to send a message for `key`, or NULL if we own it. `except` may be NULL. */
const fs_id *fs_routes_next_hop(const fs_routes *routes, const fs_id *key, const fs_id *except);

/* Copies a row of the table to `out`, which has FS_TABLE_COLUMNS places; returns how many. */
uint8_t fs_routes_row(const fs_routes *routes, unsigned row, fs_id *out);

#endif
