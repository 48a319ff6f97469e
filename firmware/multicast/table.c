/* Looking up trees and children, sending, and waking. */
#include "multicast/parts.h"

bool fs_turn_due(const fs_turn *turn, uint32_t deadline_ms) {
    if (fs_due(turn->now_ms, deadline_ms)) {
        return true;
    }
    if (fs_due(turn->multicast->wake_ms, deadline_ms)) {
        turn->multicast->wake_ms = deadline_ms;
    }
    return false;
}

bool fs_turn_send(const fs_turn *turn, const fs_id *to, fs_wire_kind kind) {
    turn->message->kind = kind;
    const bool sent = fs_overlay_send(turn->overlay, to, turn->message);
    if (!sent) {
        turn->multicast->wake_ms = turn->now_ms;
    }
    return sent;
}

bool fs_turn_part(const fs_turn *turn, const fs_id *to, fs_wire_kind kind, const fs_id *topic) {
    const fs_id copy = *topic; /* it may lie in the message */
    if (kind == FS_WIRE_DISOWN) {
        turn->message->as.disown.topic = copy;
    } else {
        turn->message->as.unsubscribe.topic = copy;
    }
    return fs_turn_send(turn, to, kind);
}

const fs_tree *fs_multicast_tree(const fs_multicast *multicast, const fs_id *topic) {
    for (unsigned i = 0; i < FS_MULTICAST_TREES; i++) {
        const fs_tree *tree = &multicast->trees[i];
        if (tree->state != FS_TREE_UNUSED && fs_id_equal(&tree->topic, topic)) {
            return tree;
        }
    }
    return NULL;
}

fs_tree *fs_tree_find(fs_multicast *multicast, const fs_id *topic) {
    return (fs_tree *)fs_multicast_tree(multicast, topic);
}

fs_tree *fs_tree_plant(fs_multicast *multicast, const fs_id *topic, uint32_t now_ms) {
    fs_tree *tree = fs_tree_find(multicast, topic);
    for (unsigned i = 0; tree == NULL && i < FS_MULTICAST_TREES; i++) {
        if (multicast->trees[i].state == FS_TREE_UNUSED) {
            tree = &multicast->trees[i];
            *tree = (fs_tree){.topic = *topic, .due_ms = now_ms, .state = FS_TREE_SEEKING};
        }
    }
    multicast->refused += tree == NULL;
    multicast->wake_ms = now_ms;
    return tree;
}

fs_child_set fs_tree_children(const fs_multicast *multicast, const fs_tree *tree) {
    fs_child_set children = 0;
    for (unsigned i = 0; multicast->used >> i != 0; i++) {
        if (&multicast->trees[multicast->children[i].tree] == tree) {
            children |= fs_child_bit(i);
        }
    }
    return children & multicast->used;
}

fs_child_set fs_tree_child(const fs_multicast *multicast, const fs_tree *tree, const fs_id *node) {
    for (fs_child_set left = fs_tree_children(multicast, tree); left != 0; left &= left - 1) {
        const unsigned place = (unsigned)__builtin_ctz(left);
        if (fs_id_equal(&multicast->children[place].node, node)) {
            return fs_child_bit(place);
        }
    }
    return 0;
}

unsigned fs_multicast_children(const fs_multicast *multicast, const fs_id *topic) {
    const fs_tree *tree = fs_multicast_tree(multicast, topic);
    return (unsigned)__builtin_popcount(fs_tree_children(multicast, tree));
}

bool fs_tree_has_parent(const fs_tree *tree, const fs_id *node) {
    return tree->state == FS_TREE_ATTACHED && fs_id_equal(&tree->parent, node);
}
