/* Frames: up to the root, down the tree, again until acknowledged, and delivered once. */
#include "multicast/parts.h"

#define UNSURE_WAIT_MS 2000U /* for room in the outbox */
#define RETRY_MS 300U        /* times the tries so far */
#define FAIR_TRIES 3U        /* after which a frame gives way to a new one */
#define MOST_TRIES 6U

static bool is_alive(const fs_cast *cast, uint32_t now_ms) {
    return cast->state != FS_CAST_UNUSED && !fs_due(now_ms, cast->expires_ms);
}

static fs_cast *find_cast(const fs_turn *turn, uint32_t serial) {
    for (unsigned i = 0; i < FS_MULTICAST_CASTS; i++) {
        fs_cast *cast = &turn->multicast->casts[i];
        if (cast->state != FS_CAST_UNUSED && cast->serial == serial) {
            return cast;
        }
    }
    return NULL;
}

static bool is_busy(const fs_cast *cast) {
    return cast->tries < FAIR_TRIES &&
           (cast->state == FS_CAST_RISING || (cast->unsent | cast->unacknowledged) != 0);
}

/* A free place, or else that of the idle frame which is nearest its end, or else NULL. */
static fs_cast *find_room(fs_multicast *multicast, uint32_t now_ms) {
    fs_cast *best = NULL;
    for (unsigned i = 0; i < FS_MULTICAST_CASTS; i++) {
        fs_cast *cast = &multicast->casts[i];
        if (!is_alive(cast, now_ms)) {
            return cast;
        }
        if (!is_busy(cast) && (best == NULL || !fs_due(cast->expires_ms, best->expires_ms))) {
            best = cast;
        }
    }
    return best;
}

static void set_course(fs_cast *cast, fs_cast_state state, fs_child_set children) {
    cast->state = (uint8_t)state;
    cast->tries = 0;
    cast->unsent = children;
    cast->unacknowledged = cast->sure ? children : 0;
}

static void begin(fs_cast *cast, const fs_id *topic, uint32_t serial, uint16_t life_ms,
                  uint32_t now_ms) {
    cast->topic = *topic;
    cast->serial = serial;
    cast->sure = life_ms != FS_MULTICAST_UNSURE;
    cast->expires_ms = now_ms + (cast->sure ? life_ms : UNSURE_WAIT_MS);
    cast->hops = 0;
    set_course(cast, FS_CAST_RISING, 0);
}

fs_status fs_multicast_publish(fs_multicast *multicast, const fs_overlay *overlay,
                               const fs_id *topic, const fs_message *inner, uint16_t life_ms,
                               uint32_t now_ms) {
    fs_cast *cast = find_room(multicast, now_ms);
    if (cast == NULL) {
        return FS_FULL;
    }
    cast->size = (uint8_t)fs_wire_encode(inner, cast->frame, sizeof cast->frame);
    if (cast->size == 0) {
        cast->state = FS_CAST_UNUSED;
        return FS_MALFORMED;
    }
    /* The time and the frame are mixed in because the sequence starts again at a reboot. */
    uint32_t state = overlay->routes.self.word[3] ^ now_ms;
    state = fs_random(&state) + multicast->sequence++;
    for (unsigned i = 0; i < cast->size; i++) {
        state = (state ^ cast->frame[i]) * 0x01000193U; /* FNV-1a */
    }
    begin(cast, topic, state, life_ms, now_ms);
    multicast->wake_ms = now_ms;
    return FS_OK;
}

static bool was_taken(const fs_multicast *multicast, uint32_t serial) {
    for (unsigned i = 0; i < FS_MULTICAST_RECENT; i++) {
        if (multicast->recent[i] == serial) {
            return true;
        }
    }
    return false;
}

static void remember(fs_multicast *multicast, uint32_t serial) {
    multicast->recent[multicast->next_recent] = serial;
    if (++multicast->next_recent == FS_MULTICAST_RECENT) {
        multicast->next_recent = 0;
    }
}

static void deliver_once(const fs_turn *turn, const fs_tree *tree, uint32_t serial, bool sure,
                         const uint8_t *frame, size_t size) {
    if (sure) {
        if (was_taken(turn->multicast, serial)) {
            return;
        }
        remember(turn->multicast, serial);
    }
    if (tree != NULL && tree->subscribed) {
        turn->overlay->port.deliver(turn->overlay->port.context, frame, size);
    }
}

static void hold(const fs_turn *turn, fs_cast *cast) {
    const fs_wire_multicast *heard = &turn->message->as.multicast;
    begin(cast, &heard->topic, heard->serial, heard->life_ms, turn->now_ms);
    cast->hops = (uint8_t)(heard->hops + 1);
    cast->size = heard->frame_count;
    fs_writer writer = fs_writer_on(cast->frame, sizeof cast->frame);
    fs_write_bytes(&writer, heard->frame, heard->frame_count);
}

/* A leaf keeps a frame only for children that may yet come, so it displaces none that lives on. */
static bool is_worth_keeping(const fs_turn *turn, const fs_cast *room, uint16_t life_ms) {
    return room != NULL && life_ms != FS_MULTICAST_UNSURE &&
           (!is_alive(room, turn->now_ms) || fs_due(turn->now_ms + life_ms, room->expires_ms));
}

static bool take_falling(const fs_turn *turn, const fs_id *sender, fs_cast *room) {
    fs_multicast *multicast = turn->multicast;
    const fs_wire_multicast *heard = &turn->message->as.multicast;
    const fs_tree *tree = fs_tree_find(multicast, &heard->topic);
    const bool sure = heard->life_ms != FS_MULTICAST_UNSURE;
    const bool seeking = tree != NULL && tree->state == FS_TREE_SEEKING && tree->subscribed;
    if (tree == NULL || (!seeking && !fs_tree_has_parent(tree, sender))) {
        (void)fs_turn_part(turn, sender, FS_WIRE_UNSUBSCRIBE, &heard->topic);
        return false;
    }
    const bool held =
        room != NULL && room->serial == heard->serial && room->state >= FS_CAST_AT_ROOT;
    if (sure ? held : seeking) {
        return sure;
    }
    const fs_child_set children = fs_tree_children(multicast, tree);
    if (children != 0 && room == NULL) {
        if (sure) {
            return false; /* it will come again */
        }
        multicast->shed++;
    } else if (children != 0 || is_worth_keeping(turn, room, heard->life_ms)) {
        hold(turn, room);
        set_course(room, FS_CAST_FALLING, children);
    }
    deliver_once(turn, tree, heard->serial, sure, heard->frame, heard->frame_count);
    return sure;
}

bool fs_casts_on_multicast(const fs_turn *turn, const fs_id *sender) {
    const fs_wire_multicast *heard = &turn->message->as.multicast;
    fs_cast *room = find_cast(turn, heard->serial);
    if (room == NULL) {
        room = find_room(turn->multicast, turn->now_ms);
    }
    if (heard->hops >= FS_MAX_HOPS) {
        return heard->life_ms != FS_MULTICAST_UNSURE;
    }
    if (!heard->rising) {
        return take_falling(turn, sender, room);
    }
    if (room == NULL) {
        turn->multicast->shed += heard->life_ms == FS_MULTICAST_UNSURE;
        return false;
    }
    hold(turn, room);
    return room->sure;
}

void fs_casts_on_ack(const fs_turn *turn, const fs_id *sender) {
    fs_multicast *multicast = turn->multicast;
    fs_cast *cast = find_cast(turn, turn->message->as.multicast_ack.serial);
    if (cast == NULL) {
        return;
    }
    if (cast->state == FS_CAST_RISING && cast->tries > 0 && cast->hop_mark == sender->word[3]) {
        cast->state = FS_CAST_UNUSED;
    }
    const fs_child_set child =
        fs_tree_child(multicast, fs_tree_find(multicast, &cast->topic), sender);
    cast->unsent &= ~child;
    cast->unacknowledged &= ~child;
}

void fs_casts_catch_up(fs_multicast *multicast, const fs_id *topic, fs_child_set child) {
    for (unsigned i = 0; i < FS_MULTICAST_CASTS; i++) {
        fs_cast *cast = &multicast->casts[i];
        if (cast->state >= FS_CAST_AT_ROOT && cast->sure && fs_id_equal(&cast->topic, topic)) {
            cast->unsent |= child;
            cast->unacknowledged |= child;
            cast->tries = 0;
        }
    }
}

static bool send_cast(const fs_turn *turn, fs_cast *cast, const fs_id *to) {
    fs_wire_multicast *out = &turn->message->as.multicast;
    out->topic = cast->topic;
    out->serial = cast->serial;
    out->life_ms = cast->sure ? (uint16_t)(cast->expires_ms - turn->now_ms) : FS_MULTICAST_UNSURE;
    out->rising = cast->state == FS_CAST_RISING;
    out->hops = cast->hops;
    out->frame_count = cast->size;
    fs_writer writer = fs_writer_on(out->frame, sizeof out->frame);
    fs_write_bytes(&writer, cast->frame, cast->size);
    if (!fs_turn_send(turn, to, FS_WIRE_MULTICAST)) {
        return false;
    }
    cast->retry_ms = turn->now_ms + RETRY_MS * (cast->tries + 1U);
    return true;
}

static void reach_root(const fs_turn *turn, fs_cast *cast) {
    fs_multicast *multicast = turn->multicast;
    const fs_tree *tree = fs_tree_find(multicast, &cast->topic);
    set_course(cast, FS_CAST_AT_ROOT, fs_tree_children(multicast, tree));
    deliver_once(turn, tree, cast->serial, cast->sure, cast->frame, cast->size);
}

static void rise(const fs_turn *turn, fs_cast *cast) {
    if (cast->tries > 0 && !fs_turn_due(turn, cast->retry_ms)) {
        return;
    }
    const fs_id *next = fs_turn_next_hop(turn, &cast->topic);
    if (next != NULL && cast->tries > 0 && next->word[3] == cast->hop_mark) {
        const fs_id silent = *next;
        fs_overlay_suspect(turn->overlay, &silent, turn->now_ms);
        next = fs_turn_next_hop(turn, &cast->topic);
    }
    if (next == NULL) {
        reach_root(turn, cast);
    } else if (send_cast(turn, cast, next)) {
        cast->hop_mark = next->word[3];
        if (cast->tries < MOST_TRIES) {
            cast->tries++;
        }
        cast->state = cast->sure ? FS_CAST_RISING : FS_CAST_UNUSED;
        (void)fs_turn_due(turn, cast->retry_ms);
    }
}

/* A follower that is dropped would stay deaf until its next reminder, so it keeps its place. */
static void give_up(const fs_turn *turn, fs_cast *cast) {
    if (!fs_id_equal(&cast->topic, fs_turn_self(turn))) {
        fs_children_shed(turn, cast->unacknowledged);
    }
    cast->unacknowledged = 0;
}

static void fall(const fs_turn *turn, fs_cast *cast) {
    if (cast->unsent == 0 && cast->unacknowledged != 0 && fs_due(turn->now_ms, cast->retry_ms)) {
        if (++cast->tries >= MOST_TRIES) {
            give_up(turn, cast);
        }
        cast->unsent = cast->unacknowledged;
    }
    for (; cast->unsent != 0; cast->unsent &= cast->unsent - 1) {
        if (!send_cast(turn, cast, &turn->multicast->children[__builtin_ctz(cast->unsent)].node)) {
            return;
        }
    }
    if (!cast->sure) {
        cast->state = FS_CAST_UNUSED;
    } else if (cast->unacknowledged != 0) {
        (void)fs_turn_due(turn, cast->retry_ms);
    }
}

void fs_casts_work(const fs_turn *turn) {
    for (unsigned i = 0; i < FS_MULTICAST_CASTS; i++) {
        fs_cast *cast = &turn->multicast->casts[i];
        if (!is_alive(cast, turn->now_ms)) {
            cast->state = FS_CAST_UNUSED;
        }
        if (cast->state == FS_CAST_AT_ROOT && cast->sure &&
            fs_turn_next_hop(turn, &cast->topic) != NULL) {
            set_course(cast, FS_CAST_RISING, 0);
        }
        if (cast->state == FS_CAST_RISING) {
            rise(turn, cast);
        }
        if (cast->state >= FS_CAST_AT_ROOT) {
            fall(turn, cast);
        }
    }
}
