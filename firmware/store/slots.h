/* Keeps the latest of a series of blocks in storage. A pair of checksummed slots take turns, so a
 * cut in mid-write leaves the last block whole. */
#ifndef FS_STORE_SLOTS_H
#define FS_STORE_SLOTS_H

#include <stddef.h>

#include "store/storage.h"

#define FS_SLOT_WORDS 160U
#define FS_SLOT_PAIR_WORDS (2 * FS_SLOT_WORDS)
#define FS_SLOT_HEADER_WORDS 4U
#define FS_SLOT_CAPACITY ((FS_SLOT_WORDS - FS_SLOT_HEADER_WORDS) * sizeof(uint32_t))

/* A block in storage; empty if there is none. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
} fs_block;

/* A save under way. Starts zeroed. */
typedef struct {
    const uint32_t *draft;
    const uint32_t *slot;
    uint8_t unwritten;
} fs_slots_saving;

/* `basis` names what a block derives from. One that was saved with another basis is not found. */
fs_block fs_slots_latest(const uint32_t *pair, uint32_t basis);
/* `draft` is room for a header, then the block's `size` bytes. It is borrowed until saved. */
fs_slots_saving fs_slots_save(const uint32_t *pair, uint32_t basis, uint32_t *draft, size_t size);
/* Writes the next word that differs. Returns false, having written nothing, once all are there. */
bool fs_slots_continue(fs_slots_saving *saving, const fs_storage *storage);
/* Whether the storage, read back, now has that block as its latest. */
bool fs_slots_is_saved(const fs_slots_saving *saving, const uint32_t *pair);

#endif
