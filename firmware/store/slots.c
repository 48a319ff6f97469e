#include "store/slots.h"

#include "store/crc.h"

#define VERSION 2U

/* The header's words. A slot is written backwards, so the CRC, which covers the rest, goes last. */
enum {
    CRC,
    SEQUENCE,
    VERSION_AND_SIZE,
    BASIS
};

static size_t size_of(const uint32_t *slot) {
    return slot[VERSION_AND_SIZE] & UINT16_MAX;
}

static uint32_t crc_of(const uint32_t *slot) {
    const size_t header = (FS_SLOT_HEADER_WORDS - SEQUENCE) * sizeof *slot;
    return fs_crc32((const uint8_t *)&slot[SEQUENCE], header + size_of(slot));
}

static bool is_whole(const uint32_t *slot) {
    return slot[VERSION_AND_SIZE] >> 16 == VERSION && size_of(slot) <= FS_SLOT_CAPACITY &&
           slot[CRC] == crc_of(slot);
}

static const uint32_t *other(const uint32_t *pair, const uint32_t *slot) {
    return slot == pair ? pair + FS_SLOT_WORDS : pair;
}

static const uint32_t *latest_slot(const uint32_t *pair) {
    /* The memory wears out long before a sequence number could wrap. */
    const uint32_t *second = other(pair, pair);
    const uint32_t *newer = second[SEQUENCE] > pair[SEQUENCE] ? second : pair;
    if (is_whole(newer)) {
        return newer;
    }
    return is_whole(other(pair, newer)) ? other(pair, newer) : NULL;
}

fs_block fs_slots_latest(const uint32_t *pair, uint32_t basis) {
    const uint32_t *slot = latest_slot(pair);
    if (slot == NULL || slot[BASIS] != basis) {
        return (fs_block){(const uint8_t *)pair, 0};
    }
    return (fs_block){(const uint8_t *)(slot + FS_SLOT_HEADER_WORDS), size_of(slot)};
}

fs_slots_saving fs_slots_save(const uint32_t *pair, uint32_t basis, uint32_t *draft, size_t size) {
    const uint32_t *latest = latest_slot(pair);
    draft[SEQUENCE] = latest == NULL ? 1 : latest[SEQUENCE] + 1;
    draft[VERSION_AND_SIZE] = VERSION << 16 | (uint32_t)size;
    draft[BASIS] = basis;
    draft[CRC] = crc_of(draft);
    const size_t words = FS_SLOT_HEADER_WORDS + ((size + sizeof *draft - 1) / sizeof *draft);
    return (fs_slots_saving){draft, other(pair, latest), (uint8_t)words};
}

bool fs_slots_continue(fs_slots_saving *saving, const fs_storage *storage) {
    while (saving->unwritten > 0) {
        const size_t index = --saving->unwritten;
        if (saving->slot[index] != saving->draft[index]) {
            storage->write(storage->context, &saving->slot[index], saving->draft[index]);
            return true;
        }
    }
    return false;
}

bool fs_slots_is_saved(const fs_slots_saving *saving, const uint32_t *pair) {
    return saving->slot[CRC] == saving->draft[CRC] && latest_slot(pair) == saving->slot;
}
