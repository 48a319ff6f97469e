/* The seal behind every frame. host/foreshock/fleet/wire/seal.py is its twin.
 *
 *     frame | echo (unless plain) | stamp | role | tag
 *
 * The tag is keyed BLAKE2s of the destination's id and all the bytes before it. */
#ifndef FS_TRUST_SEAL_H
#define FS_TRUST_SEAL_H

#include "base/id.h"
#include "base/status.h"
#include "trust/blake2s.h"

#define FS_FRAME_SENDER_AT 2U
#define FS_FRAME_HEADER_SIZE 18U
#define FS_STAMP_SIZE 15U
#define FS_TAG_SIZE 8U
#define FS_SEAL_SIZE (FS_STAMP_SIZE + 1U + FS_TAG_SIZE)
#define FS_SEAL_MAX_SIZE (FS_SEAL_SIZE + FS_STAMP_SIZE)

/* No sender uses one twice. */
typedef struct {
    uint64_t sequence; /* 40 bits, from boot */
    int64_t time_ms;   /* 47 bits: UTC if `is_dated`, else from boot */
    uint32_t epoch;    /* counts the sender's boots */
    bool is_dated;
} fs_stamp;

typedef enum {
    FS_SEAL_PLAIN,
    FS_SEAL_DOUBT, /* the receiver's own frame, returned with the question whether it is fresh */
    FS_SEAL_PROOF,
} fs_seal_role;

typedef struct {
    fs_stamp stamp;
    fs_stamp echo; /* one of the receiver's: by its clock, the frame is no older than this */
    fs_seal_role role;
} fs_seal;

/* Appends the seal to the frame that `payload` holds. */
void fs_seal_close(fs_writer *payload, const fs_seal *seal, const uint8_t *key, const fs_id *to);
/* Returns the size of the frame, which has at least a header, or 0 if this is no sealed frame. */
FS_CHECKED size_t fs_seal_read(fs_seal *seal, const uint8_t *payload, size_t size);
/* Of a payload that `fs_seal_read` has taken. Its time doesn't depend on where the tag differs. */
FS_CHECKED bool fs_seal_verify(const uint8_t *payload, size_t size, const uint8_t *key,
                               const fs_id *to);
/* Encrypts or decrypts in place. */
void fs_seal_cipher(uint8_t *bytes, size_t size, const uint8_t *key, const fs_stamp *stamp);

#endif
