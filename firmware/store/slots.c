#include "store/slots.h"

#include "base/bytes.h"
#include "store/crc.h"

#define VERSION 1U

/* The rest doubles with each save since boot. Two slots of 100,000 cycles then last ten years of
 * hourly saves (87,660), with room for the 13 quicker ones after each of 8,000 resets. */
#define FIRST_REST_MS 1000U
#define LAST_REST_MS 3600000U

_Static_assert(sizeof(fs_slot) == FS_SLOT_WORDS * sizeof(uint32_t), "a slot has no padding");

static uint32_t crc_of(const fs_slot *slot) {
    return fs_crc32((const uint8_t *)slot, offsetof(fs_slot, crc));
}

/* Returns whether the slot is whole. */
static bool load(fs_slots *slots, const uint32_t *memory, uint8_t place) {
    slots->place = place;
    for (size_t i = 0; i < FS_SLOT_WORDS; i++) {
        slots->as.words[i] = memory[((size_t)place * FS_SLOT_WORDS) + i];
    }
    const fs_slot *slot = &slots->as.slot;
    return slot->crc == crc_of(slot) && slot->version == VERSION && slot->size <= FS_SLOT_CAPACITY;
}

size_t fs_slots_open(fs_slots *slots, const uint32_t *memory) {
    fs_clear(slots, sizeof *slots);
    /* The memory wears out long before a sequence number could wrap. */
    const uint8_t newer = memory[FS_SLOT_WORDS] > memory[0];
    if (!load(slots, memory, newer) && !load(slots, memory, newer ^ 1U)) {
        fs_clear(slots, sizeof *slots);
    }
    return slots->as.slot.size;
}

uint8_t *fs_slots_block(fs_slots *slots) {
    return slots->as.slot.block;
}

bool fs_slots_ready(const fs_slots *slots, uint32_t now_ms) {
    return slots->unwritten == 0 && now_ms - slots->saved_ms >= slots->rest_ms;
}

void fs_slots_save(fs_slots *slots, size_t size, uint32_t now_ms) {
    if (size == 0) {
        return;
    }
    fs_slot *slot = &slots->as.slot;
    slot->sequence++;
    slot->version = VERSION;
    slot->size = (uint16_t)size;
    slot->crc = crc_of(slot);
    slots->place ^= 1U;
    slots->unwritten = FS_SLOT_WORDS;
    slots->saved_ms = now_ms;
    const uint32_t rest_ms = slots->rest_ms == 0 ? FIRST_REST_MS : 2 * slots->rest_ms;
    slots->rest_ms = rest_ms < LAST_REST_MS ? rest_ms : LAST_REST_MS;
}

bool fs_slots_next(fs_slots *slots, const uint32_t *memory, fs_slots_write *write) {
    while (slots->unwritten > 0) {
        const size_t word = FS_SLOT_WORDS - slots->unwritten--;
        write->index = ((size_t)slots->place * FS_SLOT_WORDS) + word;
        write->word = slots->as.words[word];
        if (memory[write->index] != write->word) {
            return true;
        }
    }
    return false;
}
