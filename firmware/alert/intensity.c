#include "alert/intensity.h"

/* Kodera (2018) adds one JMA degree to a P wave's vertical motion, a factor of the root of 10. */
#define S_OVER_P_Q8 810U

/* The relation is two straight lines in the logarithm, so each tenth is a fixed factor more. */
#define WEAK_FROM 20U
#define WEAK_FROM_UG 1414U
#define WEAK_FACTOR_Q16 76032U /* 10^(0.1 / 1.55) */
#define STRONG_FROM 43U
#define STRONG_FROM_UG 40093U
#define STRONG_FACTOR_Q16 69744U /* 10^(0.1 / 3.70) */

uint32_t fs_expected_peak_ug(uint32_t vertical_ug, uint32_t horizontal_ug) {
    const bool is_p_wave = vertical_ug >= horizontal_ug;
    return is_p_wave ? (uint32_t)((uint64_t)vertical_ug * S_OVER_P_Q8 >> 8) : horizontal_ug;
}

uint8_t fs_intensity_of(uint32_t horizontal_ug) {
    if (horizontal_ug < WEAK_FROM_UG) {
        return FS_INTENSITY_NOT_FELT;
    }
    const bool is_strong = horizontal_ug >= STRONG_FROM_UG;
    const uint32_t factor_q16 = is_strong ? STRONG_FACTOR_Q16 : WEAK_FACTOR_Q16;
    uint64_t next_ug = is_strong ? STRONG_FROM_UG : WEAK_FROM_UG;
    uint8_t intensity = is_strong ? STRONG_FROM : WEAK_FROM;
    for (; intensity < FS_INTENSITY_MOST; intensity++) {
        next_ug = (next_ug * factor_q16 + (1U << 15)) >> 16;
        if (horizontal_ug < next_ug) {
            break;
        }
    }
    return intensity;
}

bool fs_intensity_passes(uint8_t before, uint8_t after, uint8_t threshold) {
    return (before < FS_INTENSITY_WEAK && FS_INTENSITY_WEAK <= after) ||
           (before < threshold && threshold <= after);
}

bool fs_intensity_is_faint(uint8_t intensity, uint8_t threshold) {
    return intensity < FS_INTENSITY_WEAK && (threshold == 0 || intensity < threshold);
}
