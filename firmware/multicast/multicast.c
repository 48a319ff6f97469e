/* The interface: subscriptions, and handing messages and time to the parts. */
#include "multicast/parts.h"

fs_status fs_multicast_create(fs_multicast *multicast, const fs_id *topic, uint32_t now_ms) {
    fs_tree *tree = fs_tree_plant(multicast, topic, now_ms);
    if (tree == NULL) {
        return FS_FULL;
    }
    tree->created = true;
    return FS_OK;
}

static fs_status subscribe(fs_multicast *multicast, const fs_id *topic, bool follows,
                           uint32_t now_ms) {
    fs_tree *tree = fs_tree_plant(multicast, topic, now_ms);
    if (tree == NULL) {
        return FS_FULL;
    }
    if (!tree->subscribed) {
        tree->due_ms = now_ms;
    }
    tree->subscribed = true;
    tree->follows = follows;
    return FS_OK;
}

fs_status fs_multicast_subscribe(fs_multicast *multicast, const fs_id *topic, uint32_t now_ms) {
    return subscribe(multicast, topic, false, now_ms);
}

fs_status fs_multicast_follow(fs_multicast *multicast, const fs_id *node, uint32_t now_ms) {
    return subscribe(multicast, node, true, now_ms);
}

void fs_multicast_unsubscribe(fs_multicast *multicast, const fs_id *topic, uint32_t now_ms) {
    fs_tree *tree = fs_tree_find(multicast, topic);
    if (tree != NULL) {
        tree->subscribed = false;
        multicast->wake_ms = now_ms;
    }
}

void fs_multicast_connected(fs_multicast *multicast, uint32_t now_ms) {
    multicast->worked_ms = now_ms;
    multicast->wake_ms = now_ms;
    multicast->beat_ms = now_ms;
    multicast->doubt_ms = now_ms;
    for (unsigned i = 0; i < FS_MULTICAST_TREES; i++) {
        multicast->trees[i].due_ms = now_ms; /* our parents may have given us up */
        multicast->trees[i].tries = 1;       /* so that a leader has to answer too */
    }
}

static void work(const fs_turn *turn) {
    fs_multicast *multicast = turn->multicast;
    if (fs_due(turn->now_ms, multicast->beat_ms)) {
        /* Late ticks must not add up, or children would miss the beat. */
        const bool stalled = fs_due(turn->now_ms, multicast->beat_ms + FS_BEAT_STEP_MS);
        multicast->beat_ms = (stalled ? turn->now_ms : multicast->beat_ms) + FS_BEAT_STEP_MS;
        fs_children_beat(turn);
        fs_parent_check_ring(turn);
    }
    multicast->worked_ms = turn->now_ms;
    multicast->wake_ms = multicast->beat_ms;
    fs_casts_work(turn);
    fs_parent_work(turn);
    fs_children_work(turn);
}

void fs_multicast_tick(fs_multicast *multicast, fs_overlay *overlay, uint32_t now_ms) {
    if (fs_due(now_ms, multicast->wake_ms)) {
        fs_message scratch;
        work(&(fs_turn){multicast, overlay, &scratch, now_ms});
    }
}

static void on_multicast(const fs_turn *turn, const fs_id *sender) {
    const fs_wire_multicast_ack ack = {turn->message->as.multicast.serial};
    if (fs_casts_on_multicast(turn, sender)) {
        turn->message->as.multicast_ack = ack;
        (void)fs_turn_send(turn, sender, FS_WIRE_MULTICAST_ACK);
    }
    fs_casts_work(turn);
}

static void on_adopt(const fs_turn *turn, const fs_id *sender) {
    const fs_wire_adopt adopt = turn->message->as.adopt;
    const fs_tree *tree = fs_parent_accept(turn, sender, &adopt.topic, adopt.depth);
    if (tree != NULL && adopt.asks) {
        (void)fs_parent_renew(turn, tree, false);
    }
}

static void on_unsubscribe(const fs_turn *turn, const fs_id *sender) {
    const fs_tree *tree = fs_tree_find(turn->multicast, &turn->message->as.unsubscribe.topic);
    fs_children_forget(turn->multicast, fs_tree_child(turn->multicast, tree, sender));
}

void fs_multicast_receive(fs_multicast *multicast, fs_overlay *overlay, fs_message *message,
                          uint32_t now_ms) {
    const fs_turn turn = {multicast, overlay, message, now_ms};
    const fs_id sender = message->sender;
    multicast->wake_ms = now_ms;
    switch (message->kind) {
    case FS_WIRE_MULTICAST:
        on_multicast(&turn, &sender);
        break;
    case FS_WIRE_MULTICAST_ACK:
        fs_casts_on_ack(&turn, &sender);
        break;
    case FS_WIRE_SUBSCRIBE:
        fs_children_on_subscribe(&turn, &sender);
        break;
    case FS_WIRE_ADOPT:
        on_adopt(&turn, &sender);
        break;
    case FS_WIRE_RENEW:
        fs_children_on_renew(&turn, &sender);
        break;
    case FS_WIRE_UNSUBSCRIBE:
        on_unsubscribe(&turn, &sender);
        break;
    case FS_WIRE_DISOWN:
        fs_parent_on_disown(&turn, &sender);
        break;
    default:
        break;
    }
}

void fs_multicast_admit(fs_multicast *multicast, fs_overlay *overlay, fs_message *message) {
    fs_multicast_receive(multicast, overlay, message, multicast->worked_ms);
}
