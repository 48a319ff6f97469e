#include "store/settings.h"
#include "trust/channel.h"

#include "probe.h"

typedef struct {
    fs_wire_settings settings;
    fs_channel channel;
} probe_end;

static fs_channel *channel_of(void *end) {
    return &((probe_end *)end)->channel;
}

void probe_hash(const uint8_t *key, const uint8_t *bytes, size_t size, size_t cut, uint8_t *digest,
                size_t digest_size) {
    fs_blake2s hash;
    fs_blake2s_init(&hash, key, digest_size);
    fs_blake2s_add(&hash, bytes, cut);
    fs_blake2s_add(&hash, bytes + cut, size - cut);
    fs_blake2s_finish(&hash, digest);
}

size_t probe_end_size(void) {
    return sizeof(probe_end);
}

int probe_boot(void *end, const uint8_t *block, size_t size, uint32_t epoch, uint32_t now_ms) {
    fs_wire_settings *settings = &((probe_end *)end)->settings;
    if (fs_settings_read(settings, block, size) != FS_OK) {
        __builtin_trap();
    }
    return (int)fs_channel_init(channel_of(end), settings, epoch, now_ms);
}

void probe_tick(void *end, uint32_t now_ms) {
    fs_guard_tick(&channel_of(end)->guard, now_ms);
}

void probe_skip_to(void *end, uint64_t sequence) {
    channel_of(end)->guard.sequence = sequence;
}

size_t probe_seal(void *end, const uint8_t *to, const uint8_t *frame, size_t size, int64_t utc_ms,
                  uint8_t *out) {
    fs_message message;
    if (fs_wire_decode(&message, frame, size) != FS_OK) {
        __builtin_trap();
    }
    fs_id id;
    fs_reader reader = fs_reader_on(to, sizeof id);
    fs_id_read(&reader, &id);
    fs_writer payload = fs_writer_on(out, FS_MAX_PAYLOAD);
    fs_channel_seal(channel_of(end), &id, &message, utc_ms, &payload);
    return payload.size;
}

/* The size of the frame that was let in; or minus that of a bounce's destination and payload. */
int probe_open(void *end, const uint8_t *payload, size_t size, int64_t utc_ms, uint8_t *out) {
    fs_message message;
    fs_bounce bounce;
    if (fs_channel_open(channel_of(end), payload, size, utc_ms, &message, &bounce)) {
        return (int)fs_wire_encode(&message, out, FS_MAX_PAYLOAD);
    }
    if (bounce.frame_size == 0) {
        return 0;
    }
    fs_writer to = fs_writer_on(out, sizeof(fs_id));
    fs_writer back = fs_writer_on(out + sizeof(fs_id), FS_MAX_PAYLOAD);
    fs_id_write(&to, &bounce.to);
    fs_channel_seal_bounce(channel_of(end), &bounce, payload, &back);
    return -(int)(to.size + back.size);
}

void probe_counts(const void *end, uint32_t *counts) {
    const fs_channel *channel = &((const probe_end *)end)->channel;
    counts[0] = channel->forged;
    counts[1] = channel->stale;
    counts[2] = channel->malformed;
}

size_t probe_password(const void *end, uint8_t *out) {
    fs_writer password = fs_writer_on(out, FS_PASSWORD_DIGITS);
    fs_channel_write_secret(&((const probe_end *)end)->channel, FS_SECRET_PASSWORD,
                            FS_PASSWORD_DIGITS, &password);
    return password.size;
}
