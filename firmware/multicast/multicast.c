#include "multicast/multicast.h"

#include "base/timing.h"

#define RENEW_MS 20000U
#define LAPSE_MS 70000U /* survives one lost renewal, jitter included */

static bool is_alive(const fs_tree *tree) {
    return tree->subscribed || tree->children > 0;
}

static fs_tree *find_tree(fs_multicast *multicast, const fs_id *topic) {
    for (unsigned i = 0; i < FS_MULTICAST_TREES; i++) {
        fs_tree *tree = &multicast->trees[i];
        if (is_alive(tree) && fs_id_equal(&tree->topic, topic)) {
            return tree;
        }
    }
    return NULL;
}

static fs_tree *find_or_plant_tree(fs_multicast *multicast, const fs_id *topic, uint32_t now_ms) {
    fs_tree *tree = find_tree(multicast, topic);
    for (unsigned i = 0; tree == NULL && i < FS_MULTICAST_TREES; i++) {
        if (!is_alive(&multicast->trees[i])) {
            tree = &multicast->trees[i];
            *tree = (fs_tree){.topic = *topic, .renew_ms = now_ms};
        }
    }
    return tree;
}

fs_status fs_multicast_subscribe(fs_multicast *multicast, const fs_id *topic, uint32_t now_ms) {
    fs_tree *tree = find_or_plant_tree(multicast, topic, now_ms);
    if (tree == NULL) {
        return FS_FULL;
    }
    tree->subscribed = true;
    return FS_OK;
}

static bool is_child_in(const fs_multicast *multicast, const fs_child *child, const fs_tree *tree) {
    return child->used && &multicast->trees[child->tree] == tree;
}

/* The node's own link in the tree, or else a free one, or else NULL. */
static fs_child *place_for_child(fs_multicast *multicast, const fs_tree *tree, const fs_id *node) {
    fs_child *vacant = NULL;
    for (unsigned i = 0; i < FS_MULTICAST_CHILDREN; i++) {
        fs_child *child = &multicast->children[i];
        if (is_child_in(multicast, child, tree) && fs_id_equal(&child->node, node)) {
            return child;
        }
        if (!child->used && vacant == NULL) {
            vacant = child;
        }
    }
    return vacant;
}

static void on_subscribe(fs_multicast *multicast, const fs_message *message, uint32_t now_ms) {
    fs_tree *tree = find_or_plant_tree(multicast, &message->as.subscribe.topic, now_ms);
    fs_child *child = tree == NULL ? NULL : place_for_child(multicast, tree, &message->sender);
    if (child == NULL) {
        multicast->refused++;
        return;
    }
    if (!child->used) {
        tree->children++;
    }
    *child = (fs_child){.node = message->sender,
                        .lapses_ms = now_ms + LAPSE_MS,
                        .tree = (uint8_t)(tree - multicast->trees),
                        .used = true};
}

/* A node that has changed parents hears from both until the old link lapses. The frame is part of
 * the fingerprint because a publisher's sequence starts again when it reboots. */
static bool is_repeat(fs_multicast *multicast, const fs_wire_multicast *cast) {
    uint32_t fingerprint = cast->topic.word[0] ^ cast->sequence;
    for (unsigned i = 0; i < cast->frame_count; i++) {
        fingerprint = (fingerprint ^ cast->frame[i]) * 0x01000193U; /* FNV-1a */
    }
    for (unsigned i = 0; i < FS_MULTICAST_RECENT; i++) {
        if (multicast->recent[i] == fingerprint) {
            return true;
        }
    }
    multicast->recent[multicast->next_recent++ % FS_MULTICAST_RECENT] = fingerprint;
    return false;
}

_Static_assert(FS_MULTICAST_CHILDREN <= 32, "a child is a bit of `owed`");

static void hold_for_children(fs_multicast *multicast, const fs_tree *tree,
                              const fs_wire_multicast *cast) {
    uint32_t owed = 0;
    for (unsigned i = 0; i < FS_MULTICAST_CHILDREN; i++) {
        owed |= (uint32_t)is_child_in(multicast, &multicast->children[i], tree) << i;
    }
    for (unsigned i = 0; owed != 0 && i < FS_MULTICAST_PENDING; i++) {
        if (multicast->pending[i].owed == 0) {
            multicast->pending[i] = (fs_pending_cast){*cast, owed};
            return;
        }
    }
    multicast->refused += owed != 0;
}

static void send_pending(fs_multicast *multicast, fs_overlay *overlay, fs_message *scratch) {
    for (unsigned i = 0; i < FS_MULTICAST_PENDING; i++) {
        fs_pending_cast *pending = &multicast->pending[i];
        for (; pending->owed != 0; pending->owed &= pending->owed - 1) {
            const fs_child *child = &multicast->children[__builtin_ctz(pending->owed)];
            scratch->kind = FS_WIRE_MULTICAST;
            scratch->as.multicast = pending->cast;
            if (!fs_overlay_send(overlay, &child->node, scratch)) {
                return;
            }
        }
    }
}

static void pass_down(fs_multicast *multicast, fs_overlay *overlay, fs_message *message) {
    fs_wire_multicast *cast = &message->as.multicast;
    const fs_tree *tree = find_tree(multicast, &cast->topic);
    if (tree == NULL || cast->hops >= FS_MAX_HOPS || is_repeat(multicast, cast)) {
        return;
    }
    cast->hops++;
    hold_for_children(multicast, tree, cast);
    if (tree->subscribed) {
        overlay->port.deliver(overlay->port.context, cast->frame, cast->frame_count);
    }
    send_pending(multicast, overlay, message);
}

void fs_multicast_publish(fs_multicast *multicast, fs_overlay *overlay, const fs_message *inner) {
    fs_message message = {.kind = FS_WIRE_MULTICAST};
    fs_wire_multicast *cast = &message.as.multicast;
    cast->topic = overlay->routes.self;
    cast->sequence = multicast->sequence++;
    cast->frame_count = (uint8_t)fs_wire_encode(inner, cast->frame, sizeof cast->frame);
    pass_down(multicast, overlay, &message);
}

bool fs_multicast_has_followers(fs_multicast *multicast, const fs_overlay *overlay) {
    return find_tree(multicast, &overlay->routes.self) != NULL;
}

void fs_multicast_receive(fs_multicast *multicast, fs_overlay *overlay, fs_message *message,
                          uint32_t now_ms) {
    if (message->kind == FS_WIRE_SUBSCRIBE) {
        on_subscribe(multicast, message, now_ms);
    } else if (message->kind == FS_WIRE_MULTICAST) {
        pass_down(multicast, overlay, message);
    }
}

static void keep_parent(fs_tree *tree, fs_overlay *overlay, fs_message *scratch, uint32_t now_ms) {
    const fs_id *next = fs_routes_next_hop(&overlay->routes, &tree->topic, NULL);
    const fs_id *parent = next == NULL ? &overlay->routes.self : next;
    if (fs_id_equal(parent, &tree->parent) && !fs_due(now_ms, tree->renew_ms)) {
        return;
    }
    scratch->kind = FS_WIRE_SUBSCRIBE;
    scratch->as.subscribe.topic = tree->topic;
    const bool linked = next == NULL || fs_overlay_send(overlay, next, scratch);
    tree->parent = *parent;
    tree->renew_ms = now_ms + (linked ? fs_jittered(&overlay->random, RENEW_MS) : 0);
}

void fs_multicast_tick(fs_multicast *multicast, fs_overlay *overlay, uint32_t now_ms) {
    fs_message scratch;
    send_pending(multicast, overlay, &scratch);
    for (unsigned i = 0; i < FS_MULTICAST_CHILDREN; i++) {
        fs_child *child = &multicast->children[i];
        if (child->used && fs_due(now_ms, child->lapses_ms)) {
            child->used = false;
            multicast->trees[child->tree].children--;
        }
    }
    if (overlay->join_attempts_left > 0) {
        return; /* the routes are about to change, and every link with them */
    }
    const bool rerouted = multicast->routes_revision != overlay->routes.revision;
    multicast->routes_revision = overlay->routes.revision;
    for (unsigned i = 0; i < FS_MULTICAST_TREES; i++) {
        fs_tree *tree = &multicast->trees[i];
        if (is_alive(tree) && (rerouted || fs_due(now_ms, tree->renew_ms))) {
            keep_parent(tree, overlay, &scratch, now_ms);
        }
    }
}
