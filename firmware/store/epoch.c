#include "store/epoch.h"

#include "store/crc.h"

#define VERSION 1U

static uint32_t check_of(uint32_t epoch) {
    const uint32_t covered[] = {VERSION, epoch};
    return fs_crc32((const uint8_t *)covered, sizeof covered);
}

static uint32_t latest(const uint32_t *ring) {
    uint32_t epoch = 0;
    for (const uint32_t *entry = ring; entry < ring + (size_t)FS_EPOCH_WORDS; entry += 2) {
        if (entry[0] > epoch && entry[1] == check_of(entry[0])) {
            epoch = entry[0];
        }
    }
    return epoch;
}

static bool put(const fs_storage *storage, const uint32_t *place, uint32_t word) {
    storage->write(storage->context, place, word);
    fs_storage_await(storage);
    return *place == word;
}

uint32_t fs_epoch_advance(const fs_storage *storage, const uint32_t *ring) {
    fs_storage_await(storage);
    const uint32_t last = latest(ring);
    /* A worn entry is stepped over. The one that holds the last epoch is never touched. */
    for (uint32_t epoch = last + 1; epoch - last < FS_EPOCH_ENTRIES; epoch++) {
        const uint32_t *entry = ring + ((size_t)2 * (epoch % FS_EPOCH_ENTRIES));
        if (put(storage, entry, epoch) && put(storage, entry + 1, check_of(epoch))) {
            return epoch;
        }
    }
    return 0;
}
