#include "overlay/parts.h"

#define HEARTBEAT_MS 15000U
#define OVERDUE_MS (HEARTBEAT_MS + 1500U)
#define SETTLE_MS 400U /* gathers a burst of changes into one heartbeat */
#define QUICK_HEARTBEAT_MS 3000U
#define QUICK_HEARTBEATS 2
#define SURVEYED_ROWS 3U
#define QUICK_SURVEY_MS 1000U
#define SWEEP_MS 60000U
/* When a tenth of the ring dies, enough to find more than one more. */
#define CHECKS_PER_DEATH 12U
#define COMPARED_WITH 2U

static void beat_quickly_from(fs_overlay *overlay, uint32_t at_ms) {
    overlay->quick_heartbeats = QUICK_HEARTBEATS;
    if (fs_due(overlay->heartbeat_ms, at_ms)) {
        overlay->heartbeat_ms = at_ms;
    }
}

void fs_upkeep_leaves_changed(fs_overlay *overlay, uint32_t now_ms) {
    beat_quickly_from(overlay, now_ms + SETTLE_MS);
}

/* A probe shows which cells we have, so each side gets from the other those that it lacks. */
void fs_upkeep_compare_row(fs_overlay *overlay, unsigned row) {
    fs_routes *routes = &overlay->routes;
    unsigned index = fs_random(&overlay->random) % routes->count;
    unsigned told = 0;
    for (unsigned i = 0; i < routes->count && told < COMPARED_WITH; i++) {
        index = index + 1 < routes->count ? index + 1 : 0;
        if (fs_routes_row_of(routes, &routes->peers[index].id) == row) {
            fs_probing_ask(&routes->peers[index], FS_ASK_COMPARISON);
            told++;
        }
    }
}

void fs_upkeep_survey(fs_overlay *overlay, unsigned rounds, uint32_t now_ms) {
    overlay->surveys_left = (uint8_t)(rounds * SURVEYED_ROWS);
    overlay->survey_ms = now_ms + QUICK_SURVEY_MS;
}

/* The nearest peer of a row has entries that are near to it, and so to us. */
static void survey_row(fs_routes *routes, unsigned row) {
    fs_peer *nearest = NULL;
    for (fs_peer *peer = routes->peers; peer < routes->peers + routes->count; peer++) {
        if (peer->round_trip != 0 && fs_routes_row_of(routes, &peer->id) == row &&
            (nearest == NULL || fs_routes_is_better(routes, peer, nearest))) {
            nearest = peer;
        }
    }
    fs_probing_ask(nearest, routes->by_proximity ? FS_ASK_ROW : FS_ASK_COMPARISON);
}

/* Probes the next peer beyond the leaves, or in a small ring the next leaf. */
static void sweep(fs_overlay *overlay) {
    fs_routes *routes = &overlay->routes;
    const unsigned margin = routes->count > FS_LEAF_SET ? FS_LEAF_SIDE : 0;
    if (++overlay->sweep_at + 2 * margin >= routes->count) {
        overlay->sweep_at = 0;
    }
    if (routes->count > 0) {
        fs_probing_ask(&routes->peers[margin + overlay->sweep_at], FS_ASK_COMPARISON);
    }
}

/* `index` is where the leaf was, among `routes->count + 1`. */
static void replace_leaf(fs_overlay *overlay, const fs_id *gone, unsigned index) {
    fs_routes *routes = &overlay->routes;
    const unsigned last = routes->count - 1U;
    const unsigned depth = last < FS_LEAF_SIDE - 2 ? last : FS_LEAF_SIDE - 2;
    fs_probing_ask(&routes->peers[index < FS_LEAF_SIDE ? depth : last - depth], FS_ASK_LEAVES);
    /* Those beside it may have died too, and so may the table entry that has moved up. */
    for (unsigned i = 0; i < FS_LEAF_SIDE && i <= last; i++) {
        fs_probing_check(&routes->peers[index < FS_LEAF_SIDE ? i : last - i]);
    }
    if (index != 0 && index != routes->count) {
        return;
    }
    /* It was our neighbour: see that the next one lives, and tell the other leaves. */
    fs_probing_ask(&routes->peers[index == 0 ? 0 : last], FS_ASK_NOTHING);
    overlay->is_telling = true;
    overlay->gone = *gone;
    for (unsigned i = 0; i < routes->count; i++) {
        routes->peers[i].is_owed_notice = fs_routes_is_leaf(routes, i);
    }
}

void fs_upkeep_bury(fs_overlay *overlay, fs_peer *peer, uint32_t now_ms) {
    fs_routes *routes = &overlay->routes;
    const fs_id gone = peer->id;
    const unsigned index = (unsigned)(peer - routes->peers);
    const bool was_leaf = fs_routes_is_leaf(routes, index);
    const bool has_died = peer->doubt == FS_DEAD;
    fs_routes_remove(routes, peer);
    if (routes->count == 0) {
        return;
    }
    if (was_leaf) {
        replace_leaf(overlay, &gone, index);
        fs_upkeep_leaves_changed(overlay, now_ms);
    }
    fs_upkeep_compare_row(overlay, fs_routes_row_of(routes, &gone));
    for (unsigned i = 0; has_died && i < CHECKS_PER_DEATH; i++) {
        sweep(overlay);
    }
}

void fs_upkeep_on_obituary(fs_overlay *overlay, const fs_message *message, uint32_t now_ms) {
    const fs_id *gone = &message->as.obituary.node;
    fs_peer *peer = fs_routes_find(&overlay->routes, gone);
    if (!fs_id_equal(gone, &message->sender)) {
        fs_overlay_suspect(overlay, gone,
                           now_ms); /* it may be only the sender that it can't reach */
    } else if (peer != NULL && overlay->state != FS_RING_LEFT) {
        fs_upkeep_bury(overlay, peer, now_ms);
    }
}

void fs_upkeep_on_heartbeat(fs_overlay *overlay, const fs_message *message, uint32_t now_ms) {
    fs_routes *routes = &overlay->routes;
    const fs_wire_heartbeat *beat = &message->as.heartbeat;
    fs_peer *peer = fs_routes_find(routes, &message->sender);
    if (peer == routes->peers) {
        overlay->watch_ms = now_ms + OVERDUE_MS;
    }
    if (peer == NULL || beat->digest != fs_routes_digest(routes, beat->clockwise == 0)) {
        fs_probing_ask(peer ? peer : fs_routes_add_stranger(routes, &message->sender),
                       FS_SWAP_LEAVES);
        /* Compare again soon, until we agree. */
        beat_quickly_from(overlay, now_ms + QUICK_HEARTBEAT_MS);
    }
}

static void send_heartbeat(fs_overlay *overlay, bool clockwise, fs_message *scratch) {
    const fs_routes *routes = &overlay->routes;
    scratch->kind = FS_WIRE_HEARTBEAT;
    scratch->as.heartbeat =
        (fs_wire_heartbeat){.clockwise = clockwise, .digest = fs_routes_digest(routes, clockwise)};
    (void)fs_overlay_send(overlay, &routes->peers[clockwise ? 0 : routes->count - 1].id, scratch);
}

/* Each node is watched by its anticlockwise neighbour. After a change, both neighbours are told. */
static void beat(fs_overlay *overlay, fs_message *scratch, uint32_t now_ms) {
    fs_routes *routes = &overlay->routes;
    if (routes->count > 0) {
        send_heartbeat(overlay, false, scratch);
    }
    if (routes->count > 0 && overlay->quick_heartbeats > 0) {
        send_heartbeat(overlay, true, scratch);
        overlay->quick_heartbeats--;
    }
    const bool is_quick = routes->count > 0 && overlay->quick_heartbeats > 0;
    overlay->heartbeat_ms = now_ms + (is_quick ? QUICK_HEARTBEAT_MS : HEARTBEAT_MS);
    for (unsigned i = 0; i < routes->count; i++) {
        routes->peers[i].is_fresh = false;
    }
}

void fs_upkeep_tick(fs_overlay *overlay, fs_message *scratch, uint32_t now_ms) {
    fs_routes *routes = &overlay->routes;
    if (fs_overlay_due(overlay, overlay->heartbeat_ms, now_ms)) {
        beat(overlay, scratch, now_ms);
    }
    if (fs_overlay_due(overlay, overlay->watch_ms, now_ms)) {
        overlay->watch_ms = now_ms + OVERDUE_MS;
        fs_probing_ask(routes->count > 0 ? routes->peers : NULL, FS_ASK_NOTHING);
    }
    if (!fs_overlay_due(overlay, overlay->survey_ms, now_ms)) {
        return;
    }
    if (overlay->surveys_left > 0) {
        survey_row(routes, --overlay->surveys_left % SURVEYED_ROWS);
    } else {
        sweep(overlay);
    }
    const uint32_t gap_ms = overlay->surveys_left > 0 ? QUICK_SURVEY_MS : SWEEP_MS;
    overlay->survey_ms = now_ms + fs_jittered(&overlay->random, gap_ms);
}
