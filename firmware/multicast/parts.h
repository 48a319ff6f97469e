/* What the files of multicast/ share. Private to them. */
#ifndef FS_MULTICAST_PARTS_H
#define FS_MULTICAST_PARTS_H

#include "base/timing.h"
#include "multicast/multicast.h"

/* Parents visit one place in `children` at each step, so every child hears once a beat. */
#define FS_BEAT_STEP_MS 1750U
#define FS_BEAT_MS (FS_BEAT_STEP_MS * FS_MULTICAST_CHILDREN)

_Static_assert(FS_MULTICAST_CHILDREN <= 32, "a child is a bit of an fs_child_set");
_Static_assert(FS_MULTICAST_CHILDREN > FS_MULTICAST_TREES, "some tree can always spare a child");

/* One call into multicast. `message` is what was received, and then scratch for what is sent. */
typedef struct {
    fs_multicast *multicast;
    fs_overlay *overlay;
    fs_message *message;
    uint32_t now_ms;
} fs_turn;

static inline fs_child_set fs_child_bit(unsigned place) {
    return (fs_child_set)1 << place;
}

static inline fs_child_set fs_child_first(fs_child_set children) {
    return children & (0U - children);
}

static inline const fs_id *fs_turn_self(const fs_turn *turn) {
    return &turn->overlay->routes.self;
}

/* Until then, a node would take itself for the owner of every key. */
static inline bool fs_turn_joined(const fs_turn *turn) {
    return fs_overlay_is_ready(turn->overlay);
}

/* NULL if we own the topic. */
static inline const fs_id *fs_turn_next_hop(const fs_turn *turn, const fs_id *topic) {
    return fs_routes_next_hop(&turn->overlay->routes, topic, NULL);
}

/* A node that has left the ring owns no key, but is still the root of its own topic. */
static inline bool fs_turn_is_root_of(const fs_turn *turn, const fs_id *topic) {
    return fs_id_equal(topic, fs_turn_self(turn)) ||
           (turn->overlay->state != FS_RING_LEFT && fs_turn_next_hop(turn, topic) == NULL);
}

/* table.c */

/* Whether the deadline has come. If not, we wake for it. */
bool fs_turn_due(const fs_turn *turn, uint32_t deadline_ms);
/* Sends `message` as that kind. If there is no room, we wake at the next tick. */
bool fs_turn_send(const fs_turn *turn, const fs_id *to, fs_wire_kind kind);
/* Sends an Unsubscribe or a Disown. */
bool fs_turn_part(const fs_turn *turn, const fs_id *to, fs_wire_kind kind, const fs_id *topic);
fs_tree *fs_tree_find(fs_multicast *multicast, const fs_id *topic);
/* Finds the tree or starts one. NULL, and counted, if there is no room. */
fs_tree *fs_tree_plant(fs_multicast *multicast, const fs_id *topic, uint32_t now_ms);
/* `tree` may be NULL. */
fs_child_set fs_tree_children(const fs_multicast *multicast, const fs_tree *tree);
/* The set of just that child, or an empty one. `tree` may be NULL. */
fs_child_set fs_tree_child(const fs_multicast *multicast, const fs_tree *tree, const fs_id *node);
bool fs_tree_has_parent(const fs_tree *tree, const fs_id *node);

/* parent.c: our link upwards in each tree */

/* The root of a key's tree avoids children in other trees, so that its death breaks only one. */
bool fs_parent_is_shy(const fs_turn *turn);
void fs_parent_become_root(const fs_turn *turn, fs_tree *tree);
/* Takes `sender` as our parent if we have none. Returns the tree, or NULL after declining. */
fs_tree *fs_parent_accept(const fs_turn *turn, const fs_id *sender, const fs_id *topic,
                          uint8_t depth);
/* Has a leader asked, by that time, whether it still knows us. `tree` may be NULL. */
void fs_parent_doubt_leader(fs_tree *tree, uint32_t by_ms);
bool fs_parent_renew(const fs_turn *turn, const fs_tree *tree, bool asks);
void fs_parent_on_disown(const fs_turn *turn, const fs_id *sender);
/* Acts on changes in the ring. */
void fs_parent_check_ring(const fs_turn *turn);
void fs_parent_work(const fs_turn *turn);

/* children.c: our links downwards */

void fs_children_on_subscribe(const fs_turn *turn, const fs_id *sender);
void fs_children_on_renew(const fs_turn *turn, const fs_id *sender);
void fs_children_forget(fs_multicast *multicast, fs_child_set children);
/* Asks them to find other parents. */
void fs_children_shed(const fs_turn *turn, fs_child_set children);
void fs_children_beat(const fs_turn *turn);
void fs_children_work(const fs_turn *turn);

/* casts.c: frames */

/* Returns whether the sender is owed an acknowledgement. */
bool fs_casts_on_multicast(const fs_turn *turn, const fs_id *sender);
void fs_casts_on_ack(const fs_turn *turn, const fs_id *sender);
/* Owes a new child the sure frames that are still alive. */
void fs_casts_catch_up(fs_multicast *multicast, const fs_id *topic, fs_child_set child);
void fs_casts_work(const fs_turn *turn);

#endif
