/* The boot epoch: a number that never repeats, whenever the power is cut.
 *
 * Boots take turns among the entries of a ring, each a number and its CRC. At 100,000 writes to a
 * word, that lasts ten years of a boot every 100 s. */
#ifndef FS_STORE_EPOCH_H
#define FS_STORE_EPOCH_H

#include "store/storage.h"

#define FS_EPOCH_ENTRIES 32U
#define FS_EPOCH_WORDS (2 * FS_EPOCH_ENTRIES)

/* Stores and returns a number above all that it returned before, waiting for two writes. `ring` is
 * FS_EPOCH_WORDS of the storage. Returns 0 if the ring is worn out. */
uint32_t fs_epoch_advance(const fs_storage *storage, const uint32_t *ring);

#endif
