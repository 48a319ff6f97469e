/* Keeps the latest of a series of blocks in memory that is written a word at a time, such as
 * EEPROM. Two checksummed slots take turns, so a cut in mid-write leaves the last block whole.
 *
 * It does no I/O: it says which word to write where, and when a block may be saved. */
#ifndef FS_STORE_SLOTS_H
#define FS_STORE_SLOTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FS_SLOT_WORDS 72U
#define FS_SLOT_CAPACITY ((FS_SLOT_WORDS - 3) * sizeof(uint32_t))

/* The CRC is written last, and covers all before it. */
typedef struct {
    uint32_t sequence;
    uint16_t version;
    uint16_t size;
    uint8_t block[FS_SLOT_CAPACITY];
    uint32_t crc;
} fs_slot;

typedef struct {
    union {
        fs_slot slot; /* the latest, or the one being written */
        uint32_t words[FS_SLOT_WORDS];
    } as;
    uint32_t saved_ms;
    uint32_t rest_ms; /* after the last save */
    uint8_t place;    /* of that slot: 0 or 1 */
    uint8_t unwritten;
} fs_slots;

typedef struct {
    size_t index;
    uint32_t word;
} fs_slots_write;

/* `memory` has 2 * FS_SLOT_WORDS words. Returns the size of its latest whole block, which is then
 * at fs_slots_block(), or 0 if it holds none. */
size_t fs_slots_open(fs_slots *slots, const uint32_t *memory);
/* FS_SLOT_CAPACITY bytes, which the caller may fill while fs_slots_ready(). */
uint8_t *fs_slots_block(fs_slots *slots);
/* False during a save and the rest that follows it. */
bool fs_slots_ready(const fs_slots *slots, uint32_t now_ms);
/* Starts to save the first `size` bytes of the block. Does nothing if that is none. */
void fs_slots_save(fs_slots *slots, size_t size, uint32_t now_ms);
/* The next word of a save that differs from `memory`, if any. Write it before asking again. */
bool fs_slots_next(fs_slots *slots, const uint32_t *memory, fs_slots_write *write);

#endif
