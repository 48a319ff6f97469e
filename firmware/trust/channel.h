/* Messages to sealed payloads and back: which key each takes, and which are let in. */
#ifndef FS_TRUST_CHANNEL_H
#define FS_TRUST_CHANNEL_H

#include "generated/wire.h"
#include "trust/guard.h"

#define FS_MAX_PAYLOAD (FS_WIRE_MAX_FRAME + FS_SEAL_MAX_SIZE)
#define FS_PASSWORD_DIGITS 32U

typedef struct {
    const fs_wire_settings *settings; /* its keys are read at each use */
    uint32_t forged;
    uint32_t stale;
    uint32_t malformed;
    fs_guard guard;
} fs_channel;

/* A frame that is to go back to its sender, as a doubt or as a proof. */
typedef struct {
    fs_seal seal;
    fs_id to;
    size_t frame_size; /* 0 if there is none */
} fs_bounce;

typedef enum {
    FS_SECRET_PASSWORD = 'P',
    FS_SECRET_CLIENT_ID = 'C', /* whoever knows it can throw the node off its broker */
} fs_secret;

/* Fails if `settings`, which must outlive the channel, lack a key. */
FS_CHECKED fs_status fs_channel_init(fs_channel *channel, const fs_wire_settings *settings,
                                     uint32_t epoch, uint32_t now_ms);
/* `to` is all zeros for the gateway, and is ignored for a beacon. `out` must be empty. */
void fs_channel_seal(fs_channel *channel, const fs_id *to, const fs_message *message,
                     int64_t utc_ms, fs_writer *out);
/* Returns whether `message` is to be acted on. If it isn't, there may be a `bounce` to send. */
FS_CHECKED bool fs_channel_open(fs_channel *channel, const uint8_t *payload, size_t size,
                                int64_t utc_ms, fs_message *message, fs_bounce *bounce);
/* `payload` is the one that was opened. `out` must be empty. */
void fs_channel_seal_bounce(const fs_channel *channel, const fs_bounce *bounce,
                            const uint8_t *payload, fs_writer *out);
/* Derived from the node's key: up to 32 hexadecimal digits. */
void fs_channel_write_secret(const fs_channel *channel, fs_secret which, unsigned digits,
                             fs_writer *out);

#endif
