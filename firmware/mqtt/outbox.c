#include "mqtt/outbox.h"

/* In a stored packet's first byte, while an older one awaits its PUBACK. It is the place of the DUP
 * flag, which we never send. */
#define ACKNOWLEDGED_EARLY 0x08U

_Static_assert(FS_OUTBOX_SIZE <= 16384, "a stored packet's length takes at most two bytes");

static uint8_t byte_at(const fs_outbox *outbox, size_t offset) {
    return outbox->bytes[(outbox->start + offset) % FS_OUTBOX_SIZE];
}

static uint8_t *place_at(fs_outbox *outbox, size_t offset) {
    return &outbox->bytes[(outbox->start + offset) % FS_OUTBOX_SIZE];
}

static size_t u16_at(const fs_outbox *outbox, size_t offset) {
    return (size_t)byte_at(outbox, offset) << 8 | byte_at(outbox, offset + 1);
}

static size_t header_size(const fs_outbox *outbox, size_t offset) {
    return byte_at(outbox, offset + 1) & 0x80U ? 3 : 2;
}

static size_t packet_size(const fs_outbox *outbox, size_t offset) {
    const size_t header = header_size(outbox, offset);
    const size_t low = byte_at(outbox, offset + 1) & 0x7FU;
    const size_t high = header == 3 ? byte_at(outbox, offset + 2) : 0;
    return header + low + (high << 7);
}

static uint16_t less(uint16_t offset, size_t size) {
    return offset > size ? (uint16_t)(offset - size) : 0;
}

size_t fs_outbox_room(const fs_outbox *outbox) {
    return FS_OUTBOX_SIZE - outbox->used + outbox->acknowledged;
}

bool fs_outbox_begin(fs_outbox *outbox, uint8_t first_byte, size_t length, size_t spare) {
    const bool is_long = length > 0x7F;
    const uint8_t header[] = {first_byte, (uint8_t)(is_long ? length | 0x80U : length),
                              (uint8_t)(length >> 7)};
    const size_t size = is_long ? 3 : 2;
    if (size + length + spare > fs_outbox_room(outbox)) {
        return false;
    }
    while (outbox->used + size + length > FS_OUTBOX_SIZE) {
        fs_outbox_release(outbox, packet_size(outbox, 0));
    }
    fs_outbox_append(outbox, header, size);
    return true;
}

void fs_outbox_append(fs_outbox *outbox, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        *place_at(outbox, outbox->used++) = bytes[i];
    }
}

void fs_outbox_append_u16(fs_outbox *outbox, size_t value) {
    const uint8_t bytes[] = {(uint8_t)(value >> 8), (uint8_t)value};
    fs_outbox_append(outbox, bytes, sizeof bytes);
}

void fs_outbox_append_string(fs_outbox *outbox, fs_span text) {
    fs_outbox_append_u16(outbox, text.size);
    fs_outbox_append(outbox, text.bytes, text.size);
}

size_t fs_outbox_next_size(const fs_outbox *outbox) {
    return outbox->sent == outbox->used ? 0 : packet_size(outbox, outbox->sent);
}

uint8_t fs_outbox_take(fs_outbox *outbox) {
    return byte_at(outbox, outbox->sent++);
}

static size_t packet_id_at(const fs_outbox *outbox, size_t offset) {
    const size_t topic_at = offset + header_size(outbox, offset);
    return u16_at(outbox, topic_at + 2 + u16_at(outbox, topic_at));
}

bool fs_outbox_acknowledge(fs_outbox *outbox, uint16_t packet_id) {
    size_t at = outbox->acknowledged;
    while (at < outbox->sent && packet_id_at(outbox, at) != packet_id) {
        at += packet_size(outbox, at);
    }
    if (at >= outbox->sent || at + packet_size(outbox, at) > outbox->sent) {
        return false;
    }
    *place_at(outbox, at) |= ACKNOWLEDGED_EARLY;
    for (at = outbox->acknowledged; at < outbox->sent && (byte_at(outbox, at) & ACKNOWLEDGED_EARLY);
         at += packet_size(outbox, at)) {
        *place_at(outbox, at) &= (uint8_t)~ACKNOWLEDGED_EARLY;
    }
    outbox->acknowledged = (uint16_t)at;
    return true;
}

void fs_outbox_age(fs_outbox *outbox) {
    fs_outbox_release(outbox, outbox->aged);
    outbox->aged = outbox->acknowledged;
}

void fs_outbox_rewind(fs_outbox *outbox) {
    for (size_t at = outbox->acknowledged; at < outbox->sent; at += packet_size(outbox, at)) {
        *place_at(outbox, at) &= (uint8_t)~ACKNOWLEDGED_EARLY;
    }
    outbox->sent = 0;
    outbox->acknowledged = 0;
    outbox->aged = 0;
}

void fs_outbox_release(fs_outbox *outbox, size_t size) {
    outbox->start = (uint16_t)((outbox->start + size) % FS_OUTBOX_SIZE);
    outbox->used = less(outbox->used, size);
    outbox->sent = less(outbox->sent, size);
    outbox->acknowledged = less(outbox->acknowledged, size);
    outbox->aged = less(outbox->aged, size);
}
