#include "mqtt/outbox.h"

_Static_assert(FS_OUTBOX_SIZE <= 16384, "a stored packet's length takes at most two bytes");

size_t fs_outbox_room(const fs_outbox *outbox) {
    return FS_OUTBOX_SIZE - outbox->used;
}

uint8_t *fs_outbox_at(fs_outbox *outbox, size_t offset) {
    return &outbox->bytes[(outbox->start + offset) % FS_OUTBOX_SIZE];
}

void fs_outbox_append(fs_outbox *outbox, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        *fs_outbox_at(outbox, outbox->used++) = bytes[i];
    }
}

size_t fs_outbox_header_size(fs_outbox *outbox, size_t offset) {
    return *fs_outbox_at(outbox, offset + 1) & 0x80U ? 3 : 2;
}

size_t fs_outbox_packet_size(fs_outbox *outbox, size_t offset) {
    const size_t header = fs_outbox_header_size(outbox, offset);
    const size_t low = *fs_outbox_at(outbox, offset + 1) & 0x7FU;
    const size_t high = header == 3 ? *fs_outbox_at(outbox, offset + 2) : 0;
    return header + low + (high << 7);
}

void fs_outbox_release(fs_outbox *outbox, size_t size) {
    outbox->start = (uint16_t)((outbox->start + size) % FS_OUTBOX_SIZE);
    outbox->used = (uint16_t)(outbox->used - size);
    outbox->sent = (uint16_t)(outbox->sent - size);
}
