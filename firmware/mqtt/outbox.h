/* A first-in, first-out store of whole MQTT packets, which stay until they are released. */
#ifndef FS_MQTT_OUTBOX_H
#define FS_MQTT_OUTBOX_H

#include "base/bytes.h"

#define FS_OUTBOX_SIZE 1024U /* a power of two */

typedef struct {
    uint8_t bytes[FS_OUTBOX_SIZE];
    uint16_t start;
    uint16_t used;
    uint16_t sent; /* of the used bytes, how many are on the wire */
} fs_outbox;

size_t fs_outbox_room(const fs_outbox *outbox);
/* The caller has checked the room. */
void fs_outbox_append(fs_outbox *outbox, const uint8_t *bytes, size_t size);
/* Offsets count from the oldest byte. */
uint8_t *fs_outbox_at(fs_outbox *outbox, size_t offset);
/* The size of the packet that starts at `offset`, and of its fixed header. */
size_t fs_outbox_packet_size(fs_outbox *outbox, size_t offset);
size_t fs_outbox_header_size(fs_outbox *outbox, size_t offset);
/* Forgets the oldest `size` bytes, which have been sent. */
void fs_outbox_release(fs_outbox *outbox, size_t size);

#endif
