/* Pastry: joining the ring, keeping the leaf set right, and carrying frames to a key's owner.
 *
 * The owner of key 0 leaves a beacon where every node sees it. A newcomer joins through that node,
 * and two rings that formed apart merge when their beacons meet. */
#ifndef FS_OVERLAY_OVERLAY_H
#define FS_OVERLAY_OVERLAY_H

#include "generated/wire.h"
#include "overlay/routes.h"

#define FS_MAX_HOPS 32 /* ends the loops that a ring can have while it settles */

/* How the overlay reaches other nodes, and hands frames to its own. */
typedef struct {
    /* `to` is NULL for a beacon. Returns false if the message could not be queued. */
    bool (*send)(void *context, const fs_id *to, const fs_message *message);
    void (*deliver)(void *context, const uint8_t *frame, size_t size);
    void *context;
} fs_overlay_port;

typedef struct {
    fs_routes routes;
    fs_overlay_port port;
    fs_id beacon; /* who left the last one */
    bool beacon_heard;
    uint8_t join_attempts_left; /* 0 once joined */
    uint8_t neighbours_owed;    /* a bit for each side that is due our leaf set */
    uint32_t join_ms;
    uint32_t gossip_ms;
    uint32_t refresh_ms;
    uint32_t random;
} fs_overlay;

void fs_overlay_init(fs_overlay *overlay, const fs_id *self, fs_overlay_port port);
/* Call after every connection to a broker, and tick only while connected. */
void fs_overlay_join(fs_overlay *overlay, uint32_t now_ms);
void fs_overlay_tick(fs_overlay *overlay, uint32_t now_ms);
/* Takes a Beacon, Join, Peers or Route; `message` is used as scratch. */
void fs_overlay_receive(fs_overlay *overlay, fs_message *message, uint32_t now_ms);

/* Carries `inner` to the owner of `key`, which may be us. */
void fs_overlay_route(fs_overlay *overlay, const fs_id *key, const fs_message *inner);
/* Sends to one node, in our name. */
bool fs_overlay_send(fs_overlay *overlay, const fs_id *to, fs_message *message);

#endif
