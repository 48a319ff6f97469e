/* Keeps the last few seconds of one channel, at a byte a sample, and gives out those round a pick.
 * Recording goes on while blocks are taken, so a waveform can be longer than the memory. */
#ifndef FS_WAVEFORM_WAVEFORM_H
#define FS_WAVEFORM_WAVEFORM_H

#include "generated/wire.h"

#ifndef FS_WAVEFORM_BYTES
#define FS_WAVEFORM_BYTES 1024U /* a board's `waveform_bytes` */
#endif

/* Sample i is first_ug + steps[i] * 2^shift, to within one step. */
typedef struct {
    uint32_t at_ms;
    int32_t first_ug;
    uint16_t span_ms; /* from the first sample to the last */
    uint8_t shift;
    uint8_t count;
    int8_t steps[FS_WIRE_WAVEFORM_MAX_STEPS];
} fs_waveform_block;

#define FS_WAVEFORM_BLOCKS ((FS_WAVEFORM_BYTES - 12U) / sizeof(fs_waveform_block))

/* Starts zeroed. */
typedef struct {
    uint8_t open; /* the block being filled */
    uint8_t held; /* the full ones before it */
    uint8_t owed; /* the oldest of those, which belong to a pick */
    bool is_recording;
    uint32_t until_ms;
    uint32_t send_ms;
    fs_waveform_block blocks[FS_WAVEFORM_BLOCKS];
} fs_waveform;

/* A sample more than `gap_ms` after the last starts a new block. */
void fs_waveform_add(fs_waveform *waveform, int32_t value_ug, uint32_t at_ms, uint32_t gap_ms);
void fs_waveform_pick(fs_waveform *waveform, uint32_t at_ms);
/* The next block to send, valid until the next sample; or NULL if none is due. */
const fs_waveform_block *fs_waveform_take(fs_waveform *waveform, uint32_t now_ms);

#endif
