/* Fixed-point arithmetic that the agent's parts share. Qn counts in units of 2^-n. */
#ifndef FS_AGENT_FIXED_H
#define FS_AGENT_FIXED_H

#include <stdint.h>

static inline int32_t fs_within(int32_t value, int32_t limit) {
    if (value > limit) {
        return limit;
    }
    return value < -limit ? -limit : value;
}

static inline int32_t fs_size_of(int32_t value) {
    return value < 0 ? -value : value;
}

static inline int32_t fs_rounded(int32_t value, int dropped_bits) {
    return (value + (INT32_C(1) << (dropped_bits - 1))) >> dropped_bits;
}

#endif
