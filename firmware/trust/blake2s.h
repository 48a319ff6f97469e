/* Keyed BLAKE2s (RFC 7693). */
#ifndef FS_TRUST_BLAKE2S_H
#define FS_TRUST_BLAKE2S_H

#include "base/bytes.h"

#define FS_KEY_SIZE 32U
#define FS_BLAKE2S_MAX_DIGEST 32U

typedef struct {
    uint32_t chain[8];
    uint32_t block[16];
    uint32_t size; /* of all the input so far, the key's block included */
    uint32_t digest_size;
} fs_blake2s;

/* `key` has FS_KEY_SIZE bytes. Digests of different sizes are unrelated. */
void fs_blake2s_init(fs_blake2s *hash, const uint8_t *key, size_t digest_size);
void fs_blake2s_add(fs_blake2s *hash, const uint8_t *bytes, size_t size);
void fs_blake2s_finish(fs_blake2s *hash, uint8_t *digest);

#endif
