/* Topic trees over the overlay. A subscription travels towards the topic's key, and each node on
 * the way takes the last as its child. Links are soft state: children renew them or they lapse. */
#ifndef FS_MULTICAST_MULTICAST_H
#define FS_MULTICAST_MULTICAST_H

#include "overlay/overlay.h"

#define FS_MULTICAST_TREES 16
#define FS_MULTICAST_CHILDREN 32 /* of all trees together */
#define FS_MULTICAST_RECENT 16
#define FS_MULTICAST_PENDING 4

typedef struct {
    fs_id topic;
    fs_id parent; /* ourselves at the root */
    uint32_t renew_ms;
    uint8_t children;
    bool subscribed;
} fs_tree;

typedef struct {
    fs_id node;
    uint32_t lapses_ms;
    uint8_t tree;
    bool used;
} fs_child;

/* A frame on its way down. Copies for all children at once would overflow the outbox. */
typedef struct {
    fs_wire_multicast cast;
    uint32_t owed; /* a bit for each place in `children` */
} fs_pending_cast;

/* Starts zeroed. */
typedef struct {
    fs_tree trees[FS_MULTICAST_TREES];
    fs_child children[FS_MULTICAST_CHILDREN];
    fs_pending_cast pending[FS_MULTICAST_PENDING];
    uint32_t recent[FS_MULTICAST_RECENT]; /* fingerprints of the frames last passed on */
    uint32_t refused;                     /* subscriptions and frames that found no room */
    uint16_t routes_revision;
    uint16_t sequence;
    uint8_t next_recent;
} fs_multicast;

/* Frames on `topic` then reach the overlay's `deliver`. */
FS_CHECKED fs_status fs_multicast_subscribe(fs_multicast *multicast, const fs_id *topic,
                                            uint32_t now_ms);
/* Publishes on our own topic, whose key is our id and whose root we therefore are. */
void fs_multicast_publish(fs_multicast *multicast, fs_overlay *overlay, const fs_message *inner);
bool fs_multicast_has_followers(fs_multicast *multicast, const fs_overlay *overlay);
/* Takes a Subscribe or a Multicast; `message` is used as scratch. */
void fs_multicast_receive(fs_multicast *multicast, fs_overlay *overlay, fs_message *message,
                          uint32_t now_ms);
void fs_multicast_tick(fs_multicast *multicast, fs_overlay *overlay, uint32_t now_ms);

#endif
