#include "overlay/routes.h"

#define HALF (FS_LEAF_SET / 2)

void fs_routes_init(fs_routes *routes, const fs_id *self) {
    fs_clear(routes, sizeof *routes);
    routes->self = *self;
}

/* How many leaves lie before `id`, going clockwise from us. */
static unsigned rank_among_leaves(const fs_routes *routes, const fs_id *id) {
    const fs_id distance = fs_id_clockwise(&routes->self, id);
    unsigned rank = 0;
    for (; rank < routes->leaf_count; rank++) {
        const fs_id to_leaf = fs_id_clockwise(&routes->self, &routes->leaves[rank]);
        if (!fs_id_less(&to_leaf, &distance)) {
            break;
        }
    }
    return rank;
}

static bool beyond_leaves(const fs_routes *routes, unsigned rank) {
    return routes->leaf_count == FS_LEAF_SET && rank == HALF;
}

static void remove_leaf(fs_routes *routes, unsigned at) {
    routes->leaf_count--;
    for (unsigned i = at; i < routes->leaf_count; i++) {
        routes->leaves[i] = routes->leaves[i + 1];
    }
    const unsigned below = (1U << at) - 1;
    routes->ungreeted = (uint16_t)((routes->ungreeted & below) | (routes->ungreeted >> 1 & ~below));
}

static void insert_leaf(fs_routes *routes, unsigned at, const fs_id *peer) {
    for (unsigned i = routes->leaf_count++; i > at; i--) {
        routes->leaves[i] = routes->leaves[i - 1];
    }
    routes->leaves[at] = *peer;
    const unsigned below = (1U << at) - 1;
    routes->ungreeted =
        (uint16_t)((routes->ungreeted & below) | (routes->ungreeted & ~below) << 1 | 1U << at);
}

static bool learn_leaf(fs_routes *routes, const fs_id *peer) {
    unsigned rank = rank_among_leaves(routes, peer);
    const bool known = rank < routes->leaf_count && fs_id_equal(&routes->leaves[rank], peer);
    if (known || beyond_leaves(routes, rank)) {
        return false;
    }
    if (routes->leaf_count == FS_LEAF_SET) {
        /* The farthest leaf on the newcomer's side makes room. */
        remove_leaf(routes, rank < HALF ? HALF - 1 : HALF);
        rank -= rank > HALF;
    }
    insert_leaf(routes, rank, peer);
    return true;
}

static bool is_filled(const fs_routes *routes, unsigned row, unsigned column) {
    return routes->filled[row] >> column & 1U;
}

bool fs_routes_learn(fs_routes *routes, const fs_id *peer) {
    const unsigned row = fs_id_shared_digits(&routes->self, peer);
    if (row == FS_ID_DIGITS) {
        return false;
    }
    const unsigned column = fs_id_digit(peer, row);
    if (row < FS_TABLE_ROWS && !is_filled(routes, row, column)) {
        routes->table[row][column] = *peer;
        routes->filled[row] |= (uint16_t)(1U << column);
        routes->revision++;
    }
    if (!learn_leaf(routes, peer)) {
        return false;
    }
    routes->revision++;
    return true;
}

typedef struct {
    const fs_id *key;
    const fs_id *except;
    unsigned least_shared;
    const fs_id *best;
} search;

static bool is_excluded(const search *so_far, const fs_id *peer) {
    return so_far->except != NULL && fs_id_equal(peer, so_far->except);
}

static void consider(search *so_far, const fs_id *peer) {
    if (!is_excluded(so_far, peer) && fs_id_nearer(so_far->key, peer, so_far->best) &&
        fs_id_shared_digits(peer, so_far->key) >= so_far->least_shared) {
        so_far->best = peer;
    }
}

static void consider_table(search *so_far, const fs_routes *routes) {
    for (unsigned row = so_far->least_shared; row < FS_TABLE_ROWS; row++) {
        for (unsigned column = 0; column < FS_TABLE_COLUMNS; column++) {
            if (is_filled(routes, row, column)) {
                consider(so_far, &routes->table[row][column]);
            }
        }
    }
}

const fs_id *fs_routes_next_hop(const fs_routes *routes, const fs_id *key, const fs_id *except) {
    search so_far = {.key = key, .except = except, .best = &routes->self};
    if (beyond_leaves(routes, rank_among_leaves(routes, key))) {
        const unsigned row = fs_id_shared_digits(&routes->self, key);
        const unsigned column = fs_id_digit(key, row);
        if (row < FS_TABLE_ROWS && is_filled(routes, row, column) &&
            !is_excluded(&so_far, &routes->table[row][column])) {
            return &routes->table[row][column];
        }
        so_far.least_shared = row;
        consider_table(&so_far, routes);
    }
    for (unsigned i = 0; i < routes->leaf_count; i++) {
        consider(&so_far, &routes->leaves[i]);
    }
    return so_far.best == &routes->self ? NULL : so_far.best;
}

uint8_t fs_routes_row(const fs_routes *routes, unsigned row, fs_id *out) {
    uint8_t count = 0;
    for (unsigned column = 0; row < FS_TABLE_ROWS && column < FS_TABLE_COLUMNS; column++) {
        if (is_filled(routes, row, column)) {
            out[count++] = routes->table[row][column];
        }
    }
    return count;
}
