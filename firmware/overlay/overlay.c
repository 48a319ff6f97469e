#include "overlay/overlay.h"

#include "base/timing.h"

#define JOIN_ATTEMPTS 4
#define JOIN_RETRY_MS 1000U
#define BEACON_WAIT_MS 1000U /* at most, before a node that hears none starts a ring of its own */
#define GOSSIP_GAP_MS 200U   /* gathers a burst of changes into one message */
#define REFRESH_MS 20000U

enum {
    CLOCKWISE = 1,
    ANTICLOCKWISE = 2,
    BOTH_SIDES = CLOCKWISE | ANTICLOCKWISE
};

_Static_assert(FS_WIRE_PEERS_MAX_IDS >= FS_LEAF_SET, "a leaf set fits one message");
_Static_assert(FS_WIRE_PEERS_MAX_IDS >= FS_TABLE_COLUMNS, "a table row fits one message");

void fs_overlay_init(fs_overlay *overlay, const fs_id *self, fs_overlay_port port) {
    fs_clear(overlay, sizeof *overlay);
    fs_routes_init(&overlay->routes, self);
    overlay->port = port;
    overlay->random = self->word[1];
}

bool fs_overlay_send(fs_overlay *overlay, const fs_id *to, fs_message *message) {
    message->sender = overlay->routes.self;
    return overlay->port.send(overlay->port.context, to, message);
}

void fs_overlay_join(fs_overlay *overlay, uint32_t now_ms) {
    overlay->beacon_heard = false;
    overlay->join_attempts_left = JOIN_ATTEMPTS;
    overlay->join_ms = now_ms + BEACON_WAIT_MS / 4 + fs_random(&overlay->random) % BEACON_WAIT_MS;
    overlay->gossip_ms = now_ms;
    overlay->refresh_ms = now_ms;
}

static void learn(fs_overlay *overlay, const fs_id *peer) {
    if (fs_routes_learn(&overlay->routes, peer)) {
        overlay->neighbours_owed = BOTH_SIDES;
    }
}

static bool keeps_beacon(const fs_overlay *overlay) {
    static const fs_id key_zero = {{0}};
    return overlay->join_attempts_left == 0 &&
           fs_routes_next_hop(&overlay->routes, &key_zero, NULL) == NULL;
}

static bool send_leaves(fs_overlay *overlay, const fs_id *to, bool welcome, fs_message *scratch) {
    const fs_routes *routes = &overlay->routes;
    scratch->kind = FS_WIRE_PEERS;
    scratch->as.peers.welcome = welcome;
    scratch->as.peers.ids_count = routes->leaf_count;
    scratch->as.peers.ids = (fs_id_list){.array = routes->leaves};
    return fs_overlay_send(overlay, to, scratch);
}

/* Not inlined, or the row would lie on the stack under every message that is received. */
__attribute__((noinline)) static void send_row(fs_overlay *overlay, const fs_id *joiner) {
    const fs_routes *routes = &overlay->routes;
    fs_id row[FS_TABLE_COLUMNS];
    const uint8_t count = fs_routes_row(routes, fs_id_shared_digits(&routes->self, joiner), row);
    fs_message message = {.kind = FS_WIRE_PEERS,
                          .as.peers = {.ids_count = count, .ids.array = row}};
    (void)fs_overlay_send(overlay, joiner, &message);
}

static void on_beacon(fs_overlay *overlay, const fs_id *sender, uint32_t now_ms) {
    const bool first_way_in = overlay->join_attempts_left > 0 && !overlay->beacon_heard;
    const bool rival = keeps_beacon(overlay);
    overlay->beacon = *sender;
    overlay->beacon_heard = true;
    if (fs_id_equal(sender, &overlay->routes.self)) {
        return;
    }
    if (rival) {
        learn(overlay, sender);
        overlay->join_attempts_left = JOIN_ATTEMPTS;
    }
    if (rival || first_way_in) {
        overlay->join_ms = now_ms;
    }
}

static void on_join(fs_overlay *overlay, fs_message *message) {
    const fs_wire_join join = message->as.join;
    const fs_routes *routes = &overlay->routes;
    /* A node that has rebooted is still in our routes, and must not be sent its own Join. */
    const fs_id *next = fs_routes_next_hop(routes, &join.joiner, &join.joiner);
    if (next == NULL) {
        (void)send_leaves(overlay, &join.joiner, true, message);
    } else if (join.hops < FS_MAX_HOPS) {
        message->as.join.hops++;
        (void)fs_overlay_send(overlay, next, message);
        send_row(overlay, &join.joiner);
    }
    learn(overlay, &join.joiner);
}

static void on_peers(fs_overlay *overlay, const fs_message *message) {
    learn(overlay, &message->sender);
    for (unsigned i = 0; i < message->as.peers.ids_count; i++) {
        const fs_id peer = fs_id_list_at(message->as.peers.ids, i);
        learn(overlay, &peer);
    }
    if (message->as.peers.welcome) {
        overlay->join_attempts_left = 0;
    }
}

static void on_route(fs_overlay *overlay, fs_message *message) {
    fs_wire_route *route = &message->as.route;
    const fs_id *next = fs_routes_next_hop(&overlay->routes, &route->key, NULL);
    if (next == NULL) {
        overlay->port.deliver(overlay->port.context, route->frame, route->frame_count);
    } else if (route->hops < FS_MAX_HOPS) {
        route->hops++;
        (void)fs_overlay_send(overlay, next, message);
    }
}

void fs_overlay_receive(fs_overlay *overlay, fs_message *message, uint32_t now_ms) {
    if (message->kind == FS_WIRE_BEACON) {
        on_beacon(overlay, &message->sender, now_ms);
    } else if (message->kind == FS_WIRE_JOIN) {
        on_join(overlay, message);
    } else if (message->kind == FS_WIRE_PEERS) {
        on_peers(overlay, message);
    } else if (message->kind == FS_WIRE_ROUTE) {
        on_route(overlay, message);
    }
}

void fs_overlay_route(fs_overlay *overlay, const fs_id *key, const fs_message *inner) {
    fs_message message = {.kind = FS_WIRE_ROUTE, .as.route.key = *key};
    fs_wire_route *route = &message.as.route;
    route->frame_count = (uint8_t)fs_wire_encode(inner, route->frame, sizeof route->frame);
    on_route(overlay, &message);
}

static void try_joining(fs_overlay *overlay, fs_message *scratch, uint32_t now_ms) {
    if (!overlay->beacon_heard || fs_id_equal(&overlay->beacon, &overlay->routes.self)) {
        overlay->join_attempts_left = 0;
        return;
    }
    scratch->kind = FS_WIRE_JOIN;
    scratch->as.join = (fs_wire_join){.joiner = overlay->routes.self};
    if (fs_overlay_send(overlay, &overlay->beacon, scratch)) {
        overlay->join_attempts_left--;
        overlay->join_ms = now_ms + fs_jittered(&overlay->random, JOIN_RETRY_MS);
    }
}

static void claim_beacon(fs_overlay *overlay, fs_message *scratch) {
    const bool ours = overlay->beacon_heard && fs_id_equal(&overlay->beacon, &overlay->routes.self);
    scratch->kind = FS_WIRE_BEACON;
    if (!ours && keeps_beacon(overlay) && fs_overlay_send(overlay, NULL, scratch)) {
        overlay->beacon = overlay->routes.self;
        overlay->beacon_heard = true;
    }
}

/* Only the two neighbours get the whole leaf set, which takes 30 ms of a serial line. */
static void gossip(fs_overlay *overlay, fs_message *scratch) {
    const fs_routes *routes = &overlay->routes;
    if (routes->leaf_count == 0) {
        return;
    }
    if ((overlay->neighbours_owed & CLOCKWISE) &&
        send_leaves(overlay, &routes->leaves[0], false, scratch)) {
        overlay->neighbours_owed ^= CLOCKWISE;
    }
    if ((overlay->neighbours_owed & ANTICLOCKWISE) &&
        send_leaves(overlay, &routes->leaves[routes->leaf_count - 1], false, scratch)) {
        overlay->neighbours_owed ^= ANTICLOCKWISE;
    }
}

/* One a tick, which leaves the line free for picks. */
static void greet_a_leaf(fs_overlay *overlay, fs_message *scratch) {
    fs_routes *routes = &overlay->routes;
    if (routes->ungreeted == 0) {
        return;
    }
    const int leaf = __builtin_ctz(routes->ungreeted);
    scratch->kind = FS_WIRE_PEERS;
    scratch->as.peers.welcome = false;
    scratch->as.peers.ids_count = 0;
    if (fs_overlay_send(overlay, &routes->leaves[leaf], scratch)) {
        routes->ungreeted ^= (uint16_t)(1U << leaf);
    }
}

void fs_overlay_tick(fs_overlay *overlay, uint32_t now_ms) {
    fs_message scratch;
    if (overlay->join_attempts_left > 0 && fs_due(now_ms, overlay->join_ms)) {
        try_joining(overlay, &scratch, now_ms);
    }
    if (fs_due(now_ms, overlay->refresh_ms)) {
        overlay->refresh_ms = now_ms + fs_jittered(&overlay->random, REFRESH_MS);
        overlay->neighbours_owed = BOTH_SIDES;
    }
    if (fs_due(now_ms, overlay->gossip_ms)) {
        overlay->gossip_ms = now_ms + GOSSIP_GAP_MS;
        claim_beacon(overlay, &scratch);
        gossip(overlay, &scratch);
    }
    greet_a_leaf(overlay, &scratch);
}
