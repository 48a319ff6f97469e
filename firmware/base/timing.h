/* A node's local time is a millisecond counter that wraps every 49.7 days. */
#ifndef FS_BASE_TIMING_H
#define FS_BASE_TIMING_H

#include <stdbool.h>
#include <stdint.h>

/* Right across a wrap, for times less than 24 days apart. */
static inline bool fs_due(uint32_t now_ms, uint32_t deadline_ms) {
    return (int32_t)(now_ms - deadline_ms) >= 0;
}

/* The next of a well-mixed sequence (a Weyl step through MurmurHash3's finalizer). */
static inline uint32_t fs_random(uint32_t *state) {
    uint32_t bits = *state += 0x9E3779B9U;
    bits = (bits ^ bits >> 16) * 0x85EBCA6BU;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
    return bits ^ bits >> 16;
}

/* Between `span_ms` and half as much again, so that a fleet doesn't act all at once. */
static inline uint32_t fs_jittered(uint32_t *random_state, uint32_t span_ms) {
    return span_ms + fs_random(random_state) % (span_ms / 2 + 1);
}

#endif
