#include "waveform/waveform.h"

#include "base/timing.h"

#define BLOCKS_BEFORE (FS_WAVEFORM_BLOCKS * 2 / 5) /* the rest fill while the line is left free */
#define AFTER_MS 8000U
#define FREE_LINE_MS 2000U /* after a pick, when votes and alerts need it */
#define PACE_MS 100U

_Static_assert(sizeof(fs_waveform) <= FS_WAVEFORM_BYTES, "it fits the board's allowance");
_Static_assert(FS_WAVEFORM_BLOCKS >= 3 && FS_WAVEFORM_BLOCKS <= UINT8_MAX, "counts fit a byte");

static fs_waveform_block *next_block(fs_waveform *waveform, uint32_t at_ms) {
    waveform->open = (uint8_t)((waveform->open + 1U) % FS_WAVEFORM_BLOCKS);
    if (waveform->held < FS_WAVEFORM_BLOCKS - 1) {
        waveform->held++;
    } else if (waveform->owed > 0) {
        waveform->owed--;
    }
    if (waveform->is_recording) {
        waveform->owed = waveform->held;
        waveform->is_recording = !fs_due(at_ms, waveform->until_ms);
    }
    fs_waveform_block *block = &waveform->blocks[waveform->open];
    block->count = 0;
    return block;
}

/* Coarsening in place needs no buffer of raw samples. Its errors sum to less than one step. */
static void append(fs_waveform_block *block, int32_t value_ug) {
    const bool is_below = value_ug < block->first_ug;
    const uint32_t rise = (uint32_t)value_ug - (uint32_t)block->first_ug;
    const uint32_t distance = is_below ? 0U - rise : rise;
    for (; distance >> block->shift >= INT8_MAX; block->shift++) {
        for (unsigned i = 0; i < block->count; i++) {
            block->steps[i] = (int8_t)(block->steps[i] / 2);
        }
    }
    const int steps =
        (int)(block->shift == 0 ? distance : ((distance >> (block->shift - 1U)) + 1) / 2);
    block->steps[block->count++] = (int8_t)(is_below ? -steps : steps);
}

void fs_waveform_add(fs_waveform *waveform, int32_t value_ug, uint32_t at_ms, uint32_t gap_ms) {
    fs_waveform_block *block = &waveform->blocks[waveform->open];
    const uint32_t span_ms = at_ms - block->at_ms;
    if (block->count == FS_WIRE_WAVEFORM_MAX_STEPS ||
        (block->count > 0 && (span_ms > block->span_ms + gap_ms || span_ms > UINT16_MAX))) {
        block = next_block(waveform, at_ms);
    }
    if (block->count == 0) {
        block->at_ms = at_ms;
        block->first_ug = value_ug;
        block->shift = 0;
    }
    block->span_ms = (uint16_t)(at_ms - block->at_ms);
    append(block, value_ug);
}

void fs_waveform_pick(fs_waveform *waveform, uint32_t at_ms) {
    if (waveform->owed == 0 && waveform->held > BLOCKS_BEFORE) {
        waveform->held = BLOCKS_BEFORE;
    }
    waveform->owed = waveform->held;
    waveform->is_recording = true;
    waveform->until_ms = at_ms + AFTER_MS;
    waveform->send_ms = at_ms + FREE_LINE_MS;
}

const fs_waveform_block *fs_waveform_take(fs_waveform *waveform, uint32_t now_ms) {
    if (waveform->owed == 0 || !fs_due(now_ms, waveform->send_ms)) {
        return NULL;
    }
    waveform->send_ms = now_ms + PACE_MS;
    waveform->owed--;
    const size_t oldest = waveform->open + FS_WAVEFORM_BLOCKS - waveform->held--;
    return &waveform->blocks[oldest % FS_WAVEFORM_BLOCKS];
}
