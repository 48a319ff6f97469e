/* What a Pastry node knows of the ring, and the next hop that follows from it. Sends nothing.
 *
 * The leaf set and the routing table are two views of one list of peers, in clockwise order from
 * us. The leaves are its first eight and its last eight. Any other peer stays only as the best in
 * its cell of the table: its row is the number of digits that it shares with us, and its column is
 * its next digit. */
#ifndef FS_OVERLAY_ROUTES_H
#define FS_OVERLAY_ROUTES_H

#include "base/id.h"

#define FS_LEAF_SET 16U
#define FS_LEAF_SIDE (FS_LEAF_SET / 2)
#define FS_TABLE_COLUMNS 16U
#define FS_MAX_PEERS 61U   /* the leaves and three full rows: enough for some 50,000 nodes */
#define FS_PEER_PLACES 67U /* strangers wait in those that peers leave free */
#define FS_ROUND_TRIP_UNIT_MS 4U

/* A peer's `doubt` rises with each probe, and an answer clears it. */
enum {
    FS_TRUSTED = 0,
    FS_PROBE_DUE = 1,
    FS_PROBED = 2,
    FS_AVOIDED = 4, /* used only for the keys that it owns */
    FS_SILENT = 8,  /* its keys pass to the next nearest node */
    FS_DEAD = 12
};

/* What a probe asks for, besides the entries for our empty cells. A comparison may be answered by
 * a probe, which then asks nothing, so that two nodes can't keep each other busy. */
enum {
    FS_ASK_NOTHING,
    FS_ASK_COMPARISON,
    FS_ASK_FIRST_ROW, /* the empty cells are of row 0, not of the row that we share */
    FS_ASK_ROW,
    FS_ASK_LEAVES,
    FS_SWAP_LEAVES
};

typedef enum {
    FS_BY_LEAF,
    FS_BY_TABLE,
    FS_BY_OTHER,
    FS_HOP_RULES
} fs_hop_rule;

typedef struct {
    fs_id id;
    uint8_t round_trip; /* in FS_ROUND_TRIP_UNIT_MS; 0 until measured */
    uint8_t distance;   /* on the ground, on a logarithmic scale */
    unsigned wait : 7;  /* until the next probe, in FS_WAIT_UNIT_MS */
    unsigned doubt : 4;
    unsigned ask : 3;
    bool is_fresh : 1; /* heard since our last heartbeat */
    bool is_owed_notice : 1;
} fs_peer;

typedef struct {
    fs_id self;
    uint16_t revision; /* changes whenever a next hop may have */
    uint8_t count;
    uint8_t strangers;
    bool by_proximity; /* if not, a cell keeps the first peer that it gets */
    /* `count` peers, then `strangers`: nodes that we have only been told of. No message is routed
     * to a stranger and no one is told of it, so hearsay can't keep a dead node in the ring. */
    fs_peer peers[FS_PEER_PLACES];
} fs_routes;

void fs_routes_init(fs_routes *routes, const fs_id *self);

/* The peer or stranger, or NULL. Like every pointer into the list, it lasts until a change. */
fs_peer *fs_routes_find(fs_routes *routes, const fs_id *id);
/* How many peers lie before `id`, going clockwise from us. */
unsigned fs_routes_rank(const fs_routes *routes, const fs_id *id);
bool fs_routes_is_leaf(const fs_routes *routes, unsigned index);
/* Whether `id` lies within the span of the leaf set. */
bool fs_routes_covers(const fs_routes *routes, const fs_id *id);
uint8_t fs_routes_leaf_count(const fs_routes *routes);
/* In clockwise order from us. */
const fs_id *fs_routes_leaf(const fs_routes *routes, unsigned leaf);
/* Equal at two neighbours that agree on the leaves that both should have. */
uint32_t fs_routes_digest(const fs_routes *routes, bool with_clockwise_neighbour);

unsigned fs_routes_row_of(const fs_routes *routes, const fs_id *id);
/* Round trips within an eighth and 8 ms of each other are a tie, which distance breaks. */
bool fs_routes_is_better(const fs_routes *routes, const fs_peer *peer, const fs_peer *than);
/* The best peer in a cell of the table, or NULL. */
const fs_peer *fs_routes_cell(const fs_routes *routes, unsigned row, unsigned column);
/* A bit for each column of the row that has a peer, or is our own. */
uint16_t fs_routes_columns(const fs_routes *routes, unsigned row);

/* Adds a node that has spoken to us, if it is a leaf or the best in its cell; else NULL. */
fs_peer *fs_routes_add(fs_routes *routes, const fs_peer *peer);
/* Adds an unknown node as a stranger, if there is room; else NULL. */
fs_peer *fs_routes_add_stranger(fs_routes *routes, const fs_id *id);
void fs_routes_remove(fs_routes *routes, fs_peer *peer);

/* Where to send a message for `key`, or NULL if we own it. `except` may be NULL. */
const fs_peer *fs_routes_choose(const fs_routes *routes, const fs_id *key, const fs_id *except,
                                fs_hop_rule *rule);
const fs_id *fs_routes_next_hop(const fs_routes *routes, const fs_id *key, const fs_id *except);

#endif
