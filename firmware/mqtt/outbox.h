/* A first-in, first-out store of whole MQTT packets, which stay until they are released.
 *
 *     | acknowledged | on the wire | waiting | free |
 *     0              acknowledged  sent      used
 *
 * Acknowledged packets are kept only while nothing needs their room. */
#ifndef FS_MQTT_OUTBOX_H
#define FS_MQTT_OUTBOX_H

#include "base/bytes.h"

#define FS_OUTBOX_SIZE 1024U /* a power of two */

typedef struct {
    const uint8_t *bytes;
    size_t size;
} fs_span;

typedef struct {
    uint16_t start;
    uint16_t used;
    uint16_t sent;
    uint16_t acknowledged;
    uint16_t aged; /* what was acknowledged at the last `fs_outbox_age` */
    uint8_t bytes[FS_OUTBOX_SIZE];
} fs_outbox;

size_t fs_outbox_room(const fs_outbox *outbox);
/* Appends a fixed header if the whole packet fits with `spare` bytes left over. The caller then
 * appends exactly `length` bytes. */
bool fs_outbox_begin(fs_outbox *outbox, uint8_t first_byte, size_t length, size_t spare);
void fs_outbox_append(fs_outbox *outbox, const uint8_t *bytes, size_t size);
void fs_outbox_append_u16(fs_outbox *outbox, size_t value);
/* With its length in front. */
void fs_outbox_append_string(fs_outbox *outbox, fs_span text);

/* The size of the next packet to send; 0 if there is none. */
size_t fs_outbox_next_size(const fs_outbox *outbox);
/* The next byte to send. */
uint8_t fs_outbox_take(fs_outbox *outbox);
/* For an outbox of QoS 1 PUBLISHes. False unless one on the wire has that id. It stays on the wire
 * until all those before it are acknowledged too. */
bool fs_outbox_acknowledge(fs_outbox *outbox, uint16_t packet_id);
/* Releases what was already acknowledged at the previous call. */
void fs_outbox_age(fs_outbox *outbox);
/* All that is held, acknowledged or not, will be sent again. */
void fs_outbox_rewind(fs_outbox *outbox);
/* Forgets the oldest `size` bytes. */
void fs_outbox_release(fs_outbox *outbox, size_t size);

#endif
