#include "overlay/routes.h"

void fs_routes_init(fs_routes *routes, const fs_id *self) {
    fs_clear(routes, sizeof *routes);
    routes->self = *self;
    routes->by_proximity = true;
}

fs_peer *fs_routes_find(fs_routes *routes, const fs_id *id) {
    const fs_peer *end = routes->peers + routes->count + routes->strangers;
    for (fs_peer *peer = routes->peers; peer < end; peer++) {
        if (peer->id.word[0] == id->word[0] && fs_id_equal(&peer->id, id)) {
            return peer;
        }
    }
    return NULL;
}

unsigned fs_routes_rank(const fs_routes *routes, const fs_id *id) {
    const bool wraps = fs_id_less(id, &routes->self);
    unsigned low = 0;
    unsigned high = routes->count;
    while (low < high) {
        const unsigned middle = (low + high) / 2;
        const fs_id *peer = &routes->peers[middle].id;
        if (fs_id_less(peer, &routes->self) == wraps ? fs_id_less(peer, id) : wraps) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool fs_routes_is_leaf(const fs_routes *routes, unsigned index) {
    return index < routes->count && (index < FS_LEAF_SIDE || index + FS_LEAF_SIDE >= routes->count);
}

bool fs_routes_covers(const fs_routes *routes, const fs_id *id) {
    const unsigned rank = fs_routes_rank(routes, id);
    return rank < FS_LEAF_SIDE || rank + FS_LEAF_SIDE > routes->count;
}

uint8_t fs_routes_leaf_count(const fs_routes *routes) {
    return routes->count < FS_LEAF_SET ? routes->count : (uint8_t)FS_LEAF_SET;
}

const fs_id *fs_routes_leaf(const fs_routes *routes, unsigned leaf) {
    const unsigned between = (unsigned)routes->count - fs_routes_leaf_count(routes);
    return &routes->peers[leaf < FS_LEAF_SIDE ? leaf : leaf + between].id;
}

uint32_t fs_routes_digest(const fs_routes *routes, bool with_clockwise_neighbour) {
    const unsigned count = fs_routes_leaf_count(routes);
    const unsigned out_of_its_sight = with_clockwise_neighbour ? FS_LEAF_SIDE : FS_LEAF_SIDE - 1;
    uint32_t digest = routes->self.word[3];
    for (unsigned leaf = 0; leaf < count; leaf++) {
        if (count < FS_LEAF_SET || leaf != out_of_its_sight) {
            digest += fs_routes_leaf(routes, leaf)->word[3];
        }
    }
    return digest;
}

unsigned fs_routes_row_of(const fs_routes *routes, const fs_id *id) {
    return fs_id_shared_digits(&routes->self, id);
}

bool fs_routes_is_better(const fs_routes *routes, const fs_peer *peer, const fs_peer *than) {
    if ((peer->doubt >= FS_SILENT) != (than->doubt >= FS_SILENT)) {
        return than->doubt >= FS_SILENT;
    }
    if (!routes->by_proximity || peer->round_trip == 0) {
        return false;
    }
    const int gain = than->round_trip - peer->round_trip;
    const int tie = than->round_trip / 8 + 2;
    if (than->round_trip == 0 || (gain <= tie && gain >= -tie)) {
        return peer->distance < than->distance;
    }
    return gain > 0;
}

const fs_peer *fs_routes_cell(const fs_routes *routes, unsigned row, unsigned column) {
    const fs_peer *best = NULL;
    for (const fs_peer *peer = routes->peers; peer < routes->peers + routes->count; peer++) {
        if (fs_id_digit(&peer->id, row) == column && fs_routes_row_of(routes, &peer->id) == row &&
            (best == NULL || fs_routes_is_better(routes, peer, best))) {
            best = peer;
        }
    }
    return best;
}

uint16_t fs_routes_columns(const fs_routes *routes, unsigned row) {
    unsigned columns = 1U << fs_id_digit(&routes->self, row);
    for (const fs_peer *peer = routes->peers; peer < routes->peers + routes->count; peer++) {
        if (fs_routes_row_of(routes, &peer->id) == row) {
            columns |= 1U << fs_id_digit(&peer->id, row);
        }
    }
    return (uint16_t)columns;
}

void fs_routes_remove(fs_routes *routes, fs_peer *peer) {
    if (peer < routes->peers + routes->count) {
        routes->count--;
        routes->revision++;
    } else {
        routes->strangers--;
    }
    for (; peer < routes->peers + routes->count + routes->strangers; peer++) {
        peer[0] = peer[1];
    }
}

static const fs_peer *cell_of(const fs_routes *routes, const fs_id *id) {
    const unsigned row = fs_routes_row_of(routes, id);
    return fs_routes_cell(routes, row, fs_id_digit(id, row));
}

/* Drops the peers that have no place any more. Those of one cell lie side by side. */
static void prune(fs_routes *routes) {
    for (unsigned i = FS_LEAF_SIDE; i + FS_LEAF_SIDE < routes->count;) {
        fs_peer *peer = &routes->peers[i];
        const unsigned row = fs_routes_row_of(routes, &peer->id);
        const bool has_rival = fs_id_shared_digits(&peer->id, &peer[-1].id) > row ||
                               fs_id_shared_digits(&peer->id, &peer[1].id) > row;
        if (has_rival && cell_of(routes, &peer->id) != peer) {
            fs_routes_remove(routes, peer);
        } else {
            i++;
        }
    }
    if (routes->count > FS_MAX_PEERS) {
        fs_routes_remove(routes, &routes->peers[FS_LEAF_SIDE]);
    }
}

static bool is_full(const fs_routes *routes) {
    return routes->count + routes->strangers == FS_PEER_PLACES;
}

fs_peer *fs_routes_add(fs_routes *routes, const fs_peer *peer) {
    if (!fs_routes_covers(routes, &peer->id)) {
        const fs_peer *holder = cell_of(routes, &peer->id);
        if (holder == NULL ? routes->count == FS_MAX_PEERS
                           : !fs_routes_is_better(routes, peer, holder)) {
            return NULL;
        }
    }
    if (is_full(routes)) {
        routes->strangers--;
    }
    const unsigned rank = fs_routes_rank(routes, &peer->id);
    for (unsigned i = (unsigned)routes->count + routes->strangers; i > rank; i--) {
        routes->peers[i] = routes->peers[i - 1];
    }
    routes->peers[rank] = *peer;
    routes->count++;
    routes->revision++;
    prune(routes);
    return fs_routes_find(routes, &peer->id);
}

fs_peer *fs_routes_add_stranger(fs_routes *routes, const fs_id *id) {
    if (fs_id_equal(id, &routes->self) || fs_routes_find(routes, id) != NULL) {
        return NULL;
    }
    fs_peer *place = &routes->peers[routes->count];
    if (!is_full(routes)) {
        place += routes->strangers++;
    } else {
        /* The nearest on the ring matter most, since they may be leaves. */
        for (fs_peer *other = place; other < routes->peers + FS_PEER_PLACES; other++) {
            place = fs_id_nearer(&routes->self, &place->id, &other->id) ? other : place;
        }
        if (fs_id_nearer(&routes->self, &place->id, id)) {
            return NULL;
        }
    }
    *place = (fs_peer){.id = *id, .doubt = FS_PROBE_DUE};
    return place;
}

/* Of us and the peers with less doubt than `limit`, the nearest to `key`; NULL for us. With
 * `by_prefix`, more digits shared with the key come first. */
static const fs_peer *nearest(const fs_routes *routes, const fs_id *key, const fs_id *except,
                              unsigned limit, bool by_prefix) {
    const fs_peer *best = NULL;
    unsigned most = by_prefix ? fs_routes_row_of(routes, key) : 0;
    for (const fs_peer *peer = routes->peers; peer < routes->peers + routes->count; peer++) {
        const unsigned shared = by_prefix ? fs_id_shared_digits(&peer->id, key) : 0;
        if (shared < most || peer->doubt >= limit ||
            (except != NULL && fs_id_equal(&peer->id, except))) {
            continue;
        }
        if (shared > most || fs_id_nearer(key, &peer->id, best ? &best->id : &routes->self)) {
            best = peer;
            most = shared;
        }
    }
    return best;
}

const fs_peer *fs_routes_choose(const fs_routes *routes, const fs_id *key, const fs_id *except,
                                fs_hop_rule *rule) {
    *rule = fs_routes_covers(routes, key) ? FS_BY_LEAF : FS_BY_OTHER;
    const fs_peer *next =
        *rule == FS_BY_LEAF ? NULL : nearest(routes, key, except, FS_AVOIDED, true);
    if (next == NULL) {
        return nearest(routes, key, except, FS_SILENT, false);
    }
    if (fs_id_shared_digits(&next->id, key) > fs_routes_row_of(routes, key)) {
        *rule = FS_BY_TABLE;
    }
    return next;
}

const fs_id *fs_routes_next_hop(const fs_routes *routes, const fs_id *key, const fs_id *except) {
    fs_hop_rule rule;
    const fs_peer *next = fs_routes_choose(routes, key, except, &rule);
    return next == NULL ? NULL : &next->id;
}
