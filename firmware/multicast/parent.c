/* Our link upwards in each tree: finding a parent, noticing its death, and being the root. */
#include "multicast/parts.h"

#define SEEK_MS 800U /* doubles every fourth try */
#define MOST_SEEKS 20U
#define NEARBY_SEEKS 2U /* then the ring carries them, which finds a way round dead nodes */
#define PARTING_MS 200U /* lest our Subscribe overtake our Unsubscribe, which would undo it */
#define BEAT_GRACE_MS 1500U
#define QUESTION_MS 500U
#define QUESTIONS 4U
/* A leader has no successor, so its followers need no beats. They only remind it of themselves, in
 * case it has rebooted. These gaps, times the number of leaders, use what upkeep is left. */
#define REMIND_MS 13000U
#define REMIND_BESIDE_BEATS_MS 40000U
#define STIRRED_MS 12000U /* gathers a burst of changes in the ring into one question */

static bool is_own_topic(const fs_turn *turn, const fs_tree *tree) {
    return fs_id_equal(&tree->topic, fs_turn_self(turn));
}

bool fs_parent_is_shy(const fs_turn *turn) {
    for (unsigned i = 0; i < FS_MULTICAST_TREES; i++) {
        const fs_tree *tree = &turn->multicast->trees[i];
        if (tree->state == FS_TREE_ROOT && !is_own_topic(turn, tree)) {
            return true;
        }
    }
    return false;
}

static uint16_t weight_of(const fs_multicast *multicast, const fs_tree *tree) {
    uint32_t weight = 1;
    fs_child_set left = fs_tree_children(multicast, tree) & ~multicast->leaving;
    for (; left != 0; left &= left - 1) {
        weight += multicast->children[__builtin_ctz(left)].weight;
    }
    return weight < UINT16_MAX ? (uint16_t)weight : UINT16_MAX;
}

bool fs_parent_renew(const fs_turn *turn, const fs_tree *tree, bool asks) {
    turn->message->as.renew = (fs_wire_renew){tree->topic, weight_of(turn->multicast, tree),
                                              fs_parent_is_shy(turn), asks};
    return fs_turn_send(turn, &tree->parent, FS_WIRE_RENEW);
}

static void shed_children(const fs_turn *turn, const fs_tree *tree) {
    fs_children_shed(turn, fs_tree_children(turn->multicast, tree));
}

/* If the Unsubscribe is lost, whatever the parent sends next is answered with another. */
static void detach(const fs_turn *turn, fs_tree *tree) {
    if (tree->state == FS_TREE_ATTACHED) {
        (void)fs_turn_part(turn, &tree->parent, FS_WIRE_UNSUBSCRIBE, &tree->topic);
    }
    tree->state = FS_TREE_SEEKING;
    tree->tries = 0;
    tree->due_ms = turn->now_ms + PARTING_MS;
    turn->multicast->revision++;
    turn->multicast->wake_ms = turn->now_ms;
}

static void set_depth(fs_multicast *multicast, fs_tree *tree, uint8_t depth) {
    if (tree->depth != depth) {
        tree->depth = depth;
        multicast->owed |= fs_tree_children(multicast, tree);
    }
}

void fs_parent_become_root(const fs_turn *turn, fs_tree *tree) {
    if (tree->state == FS_TREE_ROOT) {
        return;
    }
    const bool was_shy = fs_parent_is_shy(turn);
    detach(turn, tree);
    tree->state = FS_TREE_ROOT;
    tree->parent = *fs_turn_self(turn);
    set_depth(turn->multicast, tree, 0);
    if (was_shy || is_own_topic(turn, tree)) {
        return;
    }
    for (unsigned i = 0; i < FS_MULTICAST_TREES; i++) {
        const fs_tree *other = &turn->multicast->trees[i];
        if (other->state == FS_TREE_ATTACHED && !other->follows) {
            shed_children(turn, other);
            (void)fs_parent_renew(turn, other, false);
        }
    }
}

static uint32_t reminder_gap_ms(const fs_turn *turn) {
    uint32_t leaders = 0;
    bool has_beats = false;
    for (unsigned i = 0; i < FS_MULTICAST_TREES; i++) {
        const fs_tree *tree = &turn->multicast->trees[i];
        leaders += tree->subscribed && tree->follows;
        has_beats |= tree->subscribed && !tree->follows;
    }
    const uint32_t each_ms = has_beats ? REMIND_BESIDE_BEATS_MS : REMIND_MS;
    return fs_jittered(&turn->overlay->random, each_ms * (leaders > 0 ? leaders : 1));
}

static void rest(const fs_turn *turn, fs_tree *tree) {
    const bool under_leader = fs_id_equal(&tree->parent, &tree->topic);
    tree->tries = 0;
    tree->due_ms =
        turn->now_ms + (under_leader ? reminder_gap_ms(turn) : FS_BEAT_MS + BEAT_GRACE_MS);
}

fs_tree *fs_parent_accept(const fs_turn *turn, const fs_id *sender, const fs_id *topic,
                          uint8_t depth) {
    fs_tree *tree = fs_tree_find(turn->multicast, topic);
    if (tree != NULL && tree->state == FS_TREE_SEEKING && tree->subscribed) {
        tree->state = FS_TREE_ATTACHED;
        tree->parent = *sender;
        turn->multicast->revision++;
    }
    if (tree == NULL || !fs_tree_has_parent(tree, sender)) {
        (void)fs_turn_part(turn, sender, FS_WIRE_UNSUBSCRIBE, topic);
        return NULL;
    }
    if (depth > FS_MULTICAST_MAX_DEPTH) { /* depths chase each other round a loop */
        detach(turn, tree);
        shed_children(turn, tree);
        return NULL;
    }
    set_depth(turn->multicast, tree, depth);
    rest(turn, tree);
    return tree;
}

void fs_parent_on_disown(const fs_turn *turn, const fs_id *sender) {
    const fs_id *topic = &turn->message->as.disown.topic;
    fs_tree *tree = fs_tree_find(turn->multicast, topic);
    if (tree != NULL && fs_tree_has_parent(tree, sender)) {
        detach(turn, tree);
    }
}

void fs_parent_doubt_leader(fs_tree *tree, uint32_t by_ms) {
    if (tree != NULL && tree->follows && fs_due(tree->due_ms, by_ms)) {
        tree->due_ms = by_ms;
        if (tree->tries == 0) {
            tree->tries = 1;
        }
    }
}

/* What changed our peers, be it a power cut or a partition, may have parted us from a leader. */
void fs_parent_check_ring(const fs_turn *turn) {
    const bool stirred = turn->multicast->ring_revision != turn->overlay->routes.revision;
    turn->multicast->ring_revision = turn->overlay->routes.revision;
    for (unsigned i = 0; i < FS_MULTICAST_TREES; i++) {
        fs_tree *tree = &turn->multicast->trees[i];
        if (tree->state == FS_TREE_ROOT && !fs_turn_is_root_of(turn, &tree->topic)) {
            detach(turn, tree);
            shed_children(turn, tree);
        } else if (stirred) {
            fs_parent_doubt_leader(tree, turn->now_ms + STIRRED_MS);
        }
    }
}

static void seek(const fs_turn *turn, fs_tree *tree) {
    const fs_id *next = tree->follows ? &tree->topic : fs_turn_next_hop(turn, &tree->topic);
    if (next == NULL || is_own_topic(turn, tree)) {
        fs_parent_become_root(turn, tree);
        return;
    }
    fs_message *message = turn->message;
    message->kind = FS_WIRE_SUBSCRIBE;
    message->sender = *fs_turn_self(turn);
    message->as.subscribe = (fs_wire_subscribe){
        tree->topic, message->sender, weight_of(turn->multicast, tree), fs_parent_is_shy(turn), 0};
    /* A node with children goes to the root, lest one of its own subtree adopt it. */
    if (!tree->follows && (tree->tries >= NEARBY_SEEKS || message->as.subscribe.weight > 1)) {
        fs_overlay_route_surely(turn->overlay, &tree->topic, message, turn->now_ms);
    } else if (!fs_turn_send(turn, next, FS_WIRE_SUBSCRIBE)) {
        return;
    }
    tree->due_ms = turn->now_ms + fs_jittered(&turn->overlay->random, SEEK_MS << tree->tries / 4);
    if (tree->tries < MOST_SEEKS) {
        tree->tries++;
    }
}

static void ask_after_parent(const fs_turn *turn, fs_tree *tree) {
    if (tree->tries == 0 && fs_id_equal(&tree->parent, &tree->topic)) {
        if (fs_parent_renew(turn, tree, false)) {
            rest(turn, tree);
        }
    } else if (tree->tries == QUESTIONS) {
        fs_overlay_suspect(turn->overlay, &tree->parent, turn->now_ms);
        detach(turn, tree);
    } else if (fs_parent_renew(turn, tree, true)) {
        tree->tries++;
        tree->due_ms = turn->now_ms + QUESTION_MS;
    }
}

/* Without a subscription of our own, we stay only as a root with children. */
static void prune(const fs_turn *turn, fs_tree *tree) {
    const bool has_children = fs_tree_children(turn->multicast, tree) != 0;
    if (tree->state == FS_TREE_ROOT && has_children) {
        return;
    }
    if (tree->state != FS_TREE_SEEKING) {
        detach(turn, tree);
    }
    if (has_children) {
        shed_children(turn, tree);
    } else if (!tree->created) {
        tree->state = FS_TREE_UNUSED;
    }
}

static void tend(const fs_turn *turn, fs_tree *tree) {
    if (!tree->subscribed) {
        prune(turn, tree);
        return;
    }
    if (tree->state == FS_TREE_ROOT || !fs_turn_due(turn, tree->due_ms)) {
        return;
    }
    if (tree->state == FS_TREE_ATTACHED) {
        ask_after_parent(turn, tree);
    } else if (tree->follows || fs_turn_joined(turn)) {
        seek(turn, tree);
    } else {
        tree->due_ms = turn->now_ms + QUESTION_MS;
    }
    (void)fs_turn_due(turn, tree->due_ms);
}

void fs_parent_work(const fs_turn *turn) {
    for (unsigned i = 0; i < FS_MULTICAST_TREES; i++) {
        if (turn->multicast->trees[i].state != FS_TREE_UNUSED) {
            tend(turn, &turn->multicast->trees[i]);
        }
    }
}
