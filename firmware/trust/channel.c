#include "trust/channel.h"

/* Commands and receipts go under the node's own key, and commands are encrypted. */
enum {
    FIRST_COMMAND = 80,
    FIRST_RECEIPT = 88,
    END_OF_RECEIPTS = 96,
};

static const fs_id gateway = {{0}};
static const fs_id everyone = {{UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX}};

/* A broker may hold a will through any number of rotations of the fleet key. */
static bool takes_node_key(unsigned kind) {
    return (kind >= FIRST_COMMAND && kind < END_OF_RECEIPTS) || kind == FS_WIRE_GONE;
}

static bool counted(uint32_t *refusals) {
    ++*refusals;
    return false;
}

fs_status fs_channel_init(fs_channel *channel, const fs_wire_settings *settings, uint32_t epoch,
                          uint32_t now_ms) {
    fs_clear(channel, sizeof *channel);
    fs_guard_init(&channel->guard, epoch, now_ms);
    channel->settings = settings;
    const bool has_keys =
        settings->fleet_key_count == FS_KEY_SIZE && settings->node_key_count == FS_KEY_SIZE;
    return has_keys ? FS_OK : FS_MALFORMED;
}

void fs_channel_seal(fs_channel *channel, const fs_id *to, const fs_message *message,
                     int64_t utc_ms, fs_writer *out) {
    const fs_wire_settings *own = channel->settings;
    out->size = fs_wire_encode(message, out->bytes, out->capacity);
    out->failed = out->size == 0;
    const fs_seal seal = {.stamp = fs_guard_stamp(&channel->guard, utc_ms)};
    fs_seal_close(out, &seal, takes_node_key(message->kind) ? own->node_key : own->fleet_key,
                  message->kind == FS_WIRE_BEACON ? &everyone : to);
}

void fs_channel_seal_bounce(const fs_channel *channel, const fs_bounce *bounce,
                            const uint8_t *payload, fs_writer *out) {
    fs_write_bytes(out, payload, FS_FRAME_SENDER_AT);
    fs_id_write(out, &channel->settings->id);
    fs_write_bytes(out, payload + FS_FRAME_HEADER_SIZE, bounce->frame_size - FS_FRAME_HEADER_SIZE);
    fs_seal_close(out, &bounce->seal, channel->settings->fleet_key, &bounce->to);
}

static bool is_authentic(const fs_wire_settings *own, const uint8_t *payload, size_t size) {
    const uint8_t kind = payload[1];
    if (takes_node_key(kind)) {
        return fs_seal_verify(payload, size, own->node_key, &own->id);
    }
    const fs_id *to = kind == FS_WIRE_BEACON ? &everyone : &own->id;
    return fs_seal_verify(payload, size, own->fleet_key, to) ||
           (own->previous_key_count == FS_KEY_SIZE &&
            fs_seal_verify(payload, size, own->previous_key, to));
}

/* Not inlined, so that other frames don't pay for its buffer. */
__attribute__((noinline)) static fs_status decode_command(const fs_channel *channel,
                                                          const uint8_t *frame, size_t size,
                                                          const fs_stamp *stamp,
                                                          fs_message *message) {
    uint8_t plain[FS_WIRE_MAX_FRAME];
    fs_writer copy = fs_writer_on(plain, sizeof plain);
    fs_write_bytes(&copy, frame, size < sizeof plain ? size : sizeof plain);
    fs_seal_cipher(plain + FS_FRAME_HEADER_SIZE, copy.size - FS_FRAME_HEADER_SIZE,
                   channel->settings->node_key, stamp);
    return fs_wire_decode(message, plain, copy.size);
}

/* The proof keeps the frame's first stamp, so that however often it is asked for, it is taken once.
 * Its echo is set back by the frame's age. Returns false if the frame is too old to vouch for. */
static bool vouch(const fs_guard *guard, const fs_seal *doubt, fs_seal *proof) {
    const int32_t age_ms = fs_guard_age(guard, &doubt->echo);
    *proof = (fs_seal){.stamp = doubt->echo, .echo = doubt->stamp, .role = FS_SEAL_PROOF};
    proof->echo.time_ms -= age_ms + age_ms / 32 + 1; /* the two oscillators differ */
    return age_ms >= 0 && proof->echo.time_ms >= 0;
}

static bool admit(fs_channel *channel, const fs_id *sender, const fs_seal *seal, size_t frame_size,
                  int64_t utc_ms, fs_bounce *bounce) {
    fs_guard *guard = &channel->guard;
    const fs_freshness freshness = fs_guard_admit(guard, sender, seal, utc_ms);
    bounce->to = *sender;
    if (freshness == FS_REPLAYED) {
        return counted(&channel->stale);
    }
    if (seal->role == FS_SEAL_DOUBT) {
        if (!vouch(guard, seal, &bounce->seal)) {
            return counted(&channel->stale);
        }
        bounce->frame_size = frame_size;
        return false;
    }
    if (freshness == FS_FRESH) {
        return true;
    }
    if (seal->role == FS_SEAL_PROOF || fs_id_equal(sender, &gateway)) {
        return counted(&channel->stale);
    }
    channel->stale += freshness == FS_LATE ? 1U : 0U;
    bounce->seal = (fs_seal){
        .stamp = fs_guard_stamp(guard, FS_NO_UTC), .echo = seal->stamp, .role = FS_SEAL_DOUBT};
    bounce->frame_size = frame_size;
    return false;
}

bool fs_channel_open(fs_channel *channel, const uint8_t *payload, size_t size, int64_t utc_ms,
                     fs_message *message, fs_bounce *bounce) {
    bounce->frame_size = 0;
    fs_seal seal;
    const size_t frame_size = fs_seal_read(&seal, payload, size);
    if (frame_size == 0 || payload[0] != FS_WIRE_VERSION) {
        return counted(&channel->malformed);
    }
    if (!is_authentic(channel->settings, payload, size)) {
        return counted(&channel->forged);
    }
    const uint8_t kind = payload[1];
    const fs_status status =
        kind >= FIRST_COMMAND && kind < FIRST_RECEIPT
            ? decode_command(channel, payload, frame_size, &seal.stamp, message)
            : fs_wire_decode(message, payload, frame_size);
    if (status != FS_OK) {
        return counted(&channel->malformed);
    }
    /* The retained beacon is old by design. A command has its own ticket, which doesn't rest on
     * the time or on windows, since any holder of the fleet key can sway those. */
    return kind == FS_WIRE_BEACON || takes_node_key(kind) ||
           admit(channel, &message->sender, &seal, frame_size, utc_ms, bounce);
}

void fs_channel_write_secret(const fs_channel *channel, fs_secret which, unsigned digits,
                             fs_writer *out) {
    uint8_t digest[FS_BLAKE2S_MAX_DIGEST];
    fs_blake2s hash;
    fs_blake2s_init(&hash, channel->settings->node_key, sizeof digest);
    fs_blake2s_add(&hash, &(uint8_t){(uint8_t)which}, 1);
    fs_blake2s_finish(&hash, digest);
    fs_reader reader = fs_reader_on(digest, sizeof digest);
    fs_id first_half;
    fs_id_read(&reader, &first_half);
    fs_id_write_hex(out, &first_half, digits);
}
