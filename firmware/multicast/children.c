/* Our links downwards: taking children, pushing them down, and finding which have gone. */
#include "multicast/parts.h"

#define LAPSE_BEATS 32U /* of silence, before a child is doubted */
#define DOUBT_MS 600U
#define DOUBTS 6U
#define ALL_PLACES (UINT32_MAX >> (32 - FS_MULTICAST_CHILDREN))

static fs_child *child_at(fs_multicast *multicast, fs_child_set children) {
    return &multicast->children[__builtin_ctz(children)];
}

static void doubt(const fs_turn *turn, fs_child_set children) {
    fs_multicast *multicast = turn->multicast;
    if (multicast->doubted == 0) {
        multicast->doubt_ms = turn->now_ms + DOUBT_MS;
    }
    for (fs_child_set left = children & ~multicast->doubted; left != 0; left &= left - 1) {
        child_at(multicast, left)->silence = 0;
    }
    multicast->doubted |= children;
}

void fs_children_shed(const fs_turn *turn, fs_child_set children) {
    fs_multicast *multicast = turn->multicast;
    multicast->owed |= children & ~multicast->leaving;
    multicast->leaving |= children;
    doubt(turn, children);
}

void fs_children_forget(fs_multicast *multicast, fs_child_set children) {
    multicast->used &= ~children;
    multicast->owed &= ~children;
    multicast->doubted &= ~children;
    multicast->leaving &= ~children;
    for (unsigned i = 0; i < FS_MULTICAST_CASTS; i++) {
        multicast->casts[i].unsent &= ~children;
        multicast->casts[i].unacknowledged &= ~children;
    }
}

static void note_alive(fs_multicast *multicast, fs_child_set child, uint16_t weight, bool shy) {
    child_at(multicast, child)->weight = weight;
    child_at(multicast, child)->silence = 0;
    multicast->doubted &= ~child;
    multicast->shy = shy ? multicast->shy | child : multicast->shy & ~child;
}

/* Frees a place for a tree that has no child to push down to, at the cost of the widest tree. */
static fs_child_set make_room(const fs_turn *turn) {
    fs_multicast *multicast = turn->multicast;
    fs_child_set widest = 0;
    for (unsigned i = 0; i < FS_MULTICAST_TREES; i++) {
        const fs_child_set children = fs_tree_children(multicast, &multicast->trees[i]);
        if (__builtin_popcount(children) > __builtin_popcount(widest)) {
            widest = children;
        }
    }
    const fs_child *child = child_at(multicast, widest);
    (void)fs_turn_part(turn, &child->node, FS_WIRE_DISOWN, &multicast->trees[child->tree].topic);
    return widest;
}

static void adopt(fs_multicast *multicast, const fs_tree *tree, const fs_wire_subscribe *request,
                  fs_child_set places) {
    const fs_child_set place = fs_child_first(places);
    fs_children_forget(multicast, place);
    child_at(multicast, place)->node = request->joiner;
    child_at(multicast, place)->tree = (uint8_t)(tree - multicast->trees);
    note_alive(multicast, place, request->weight, request->shy);
    multicast->used |= place;
    multicast->owed |= place;
    fs_casts_catch_up(multicast, &tree->topic, place);
}

/* The one with the smallest subtree, which keeps the tree shallow. */
static fs_child_set best_foster_parent(fs_multicast *multicast, fs_child_set children) {
    fs_child_set best = 0;
    uint32_t least = UINT32_MAX;
    for (; children != 0; children &= children - 1) {
        const fs_child_set child = fs_child_first(children);
        const bool overdue =
            (multicast->doubted & child) && child_at(multicast, child)->silence > 0;
        const uint32_t burden = (uint32_t)((multicast->shy & child) != 0) << 17 |
                                (uint32_t)overdue << 16 | child_at(multicast, child)->weight;
        if (burden < least) {
            least = burden;
            best = child;
        }
    }
    return best;
}

static void push_down(const fs_turn *turn, const fs_tree *tree, const fs_wire_subscribe *request,
                      fs_child_set children) {
    const fs_child_set chosen = best_foster_parent(turn->multicast, children);
    fs_child *child = child_at(turn->multicast, chosen);
    turn->message->as.subscribe = *request;
    turn->message->as.subscribe.depth = (uint8_t)(tree->depth + 1);
    if (fs_turn_send(turn, &child->node, FS_WIRE_SUBSCRIBE)) {
        if (request->weight <= UINT16_MAX - child->weight) {
            child->weight += request->weight;
        }
        doubt(turn, chosen); /* or a dead child would swallow every joiner */
    }
}

static void find_place(const fs_turn *turn, const fs_tree *tree, const fs_wire_subscribe *request) {
    fs_multicast *multicast = turn->multicast;
    const fs_child_set known = fs_tree_child(multicast, tree, &request->joiner);
    const fs_child_set staying = fs_tree_children(multicast, tree) & ~multicast->leaving;
    const fs_child_set vacant = ALL_PLACES & ~multicast->used;
    if (known != 0) {
        adopt(multicast, tree, request, known);
    } else if (vacant != 0 && __builtin_popcount(staying) < FS_MULTICAST_FAN_OUT) {
        adopt(multicast, tree, request, vacant);
    } else if (staying != 0) {
        push_down(turn, tree, request, staying);
    } else {
        adopt(multicast, tree, request, make_room(turn));
    }
}

/* A subscriber on the way takes the joiner, or a thousand at once would swamp the root's line.
 * Others pass the Subscribe on, but only nearer to the key, so that it can't circle. */
static const fs_tree *tree_on_the_way(const fs_turn *turn, const fs_id *topic) {
    const fs_tree *tree = fs_tree_find(turn->multicast, topic);
    if (tree != NULL && tree->subscribed && !fs_parent_is_shy(turn)) {
        return tree;
    }
    const fs_id *next = fs_turn_next_hop(turn, topic);
    if (next != NULL && fs_id_nearer(topic, next, fs_turn_self(turn))) {
        (void)fs_turn_send(turn, next, FS_WIRE_SUBSCRIBE);
    }
    return NULL;
}

static const fs_tree *tree_to_join(const fs_turn *turn, const fs_id *topic) {
    if (!fs_turn_is_root_of(turn, topic)) {
        return tree_on_the_way(turn, topic);
    }
    fs_tree *tree = fs_tree_plant(turn->multicast, topic, turn->now_ms);
    if (tree != NULL) {
        fs_parent_become_root(turn, tree);
    }
    return tree;
}

void fs_children_on_subscribe(const fs_turn *turn, const fs_id *sender) {
    const fs_wire_subscribe request = turn->message->as.subscribe;
    const bool pushed = request.depth > 0;
    const fs_tree *tree = pushed ? fs_parent_accept(turn, sender, &request.topic, request.depth)
                                 : tree_to_join(turn, &request.topic);
    if (tree == NULL || fs_id_equal(&request.joiner, fs_turn_self(turn))) {
        return;
    }
    find_place(turn, tree, &request);
    if (pushed) {
        (void)fs_parent_renew(turn, tree, false);
    }
    /* A leader that seeks a parent may have rebooted, and forgotten us. */
    fs_parent_doubt_leader(fs_tree_find(turn->multicast, &request.joiner), turn->now_ms);
}

void fs_children_on_renew(const fs_turn *turn, const fs_id *sender) {
    fs_multicast *multicast = turn->multicast;
    const fs_wire_renew *renew = &turn->message->as.renew;
    const fs_child_set child =
        fs_tree_child(multicast, fs_tree_find(multicast, &renew->topic), sender);
    if ((child & ~multicast->leaving) == 0) {
        (void)fs_turn_part(turn, sender, FS_WIRE_DISOWN, &renew->topic);
        return;
    }
    /* Its count lacks the joiners that are on their way to it, so ours falls only by degrees. */
    const uint16_t counted = child_at(multicast, child)->weight;
    const uint16_t least = counted - counted / 8;
    note_alive(multicast, child, renew->weight > least ? renew->weight : least, renew->shy);
    multicast->owed |= renew->asks ? child : 0;
}

void fs_children_beat(const fs_turn *turn) {
    fs_multicast *multicast = turn->multicast;
    fs_child *child = &multicast->children[multicast->next_beat];
    const fs_child_set place = fs_child_bit(multicast->next_beat);
    if (++multicast->next_beat == FS_MULTICAST_CHILDREN) {
        multicast->next_beat = 0;
    }
    if ((place & multicast->used & ~multicast->doubted) == 0) {
        return;
    }
    if (++child->silence >= LAPSE_BEATS) {
        doubt(turn, place);
        multicast->owed |= place;
    } else if (!fs_id_equal(&multicast->trees[child->tree].topic, fs_turn_self(turn))) {
        multicast->owed |= place;
    }
}

/* The first round asks nothing, since an answer is usually on its way. */
static void question_doubted(const fs_turn *turn) {
    fs_multicast *multicast = turn->multicast;
    for (fs_child_set left = multicast->doubted; left != 0; left &= left - 1) {
        const fs_child_set child = fs_child_first(left);
        const uint8_t silence = ++child_at(multicast, child)->silence;
        if (silence >= DOUBTS) {
            fs_children_forget(multicast, child);
        } else if (silence > 1) {
            multicast->owed |= child;
        }
    }
    multicast->doubt_ms = turn->now_ms + DOUBT_MS;
    (void)fs_turn_due(turn, multicast->doubt_ms);
}

static bool tell(const fs_turn *turn, fs_child_set place) {
    fs_multicast *multicast = turn->multicast;
    const fs_child *child = child_at(multicast, place);
    const fs_tree *tree = &multicast->trees[child->tree];
    if (multicast->leaving & place) {
        return fs_turn_part(turn, &child->node, FS_WIRE_DISOWN, &tree->topic);
    }
    turn->message->as.adopt =
        (fs_wire_adopt){tree->topic, (uint8_t)(tree->depth + 1), (multicast->doubted & place) != 0};
    return fs_turn_send(turn, &child->node, FS_WIRE_ADOPT);
}

void fs_children_work(const fs_turn *turn) {
    fs_multicast *multicast = turn->multicast;
    if (multicast->doubted != 0 && fs_turn_due(turn, multicast->doubt_ms)) {
        question_doubted(turn);
    }
    while (multicast->owed != 0 && tell(turn, fs_child_first(multicast->owed))) {
        multicast->owed &= multicast->owed - 1;
    }
}
