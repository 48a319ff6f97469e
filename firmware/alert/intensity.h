/* From peaks of acceleration to Modified Mercalli intensity, in tenths. */
#ifndef FS_ALERT_INTENSITY_H
#define FS_ALERT_INTENSITY_H

#include <stdbool.h>
#include <stdint.h>

#define FS_INTENSITY_NOT_FELT 10U
#define FS_INTENSITY_WEAK 30U
#define FS_INTENSITY_MOST 100U

/* What is too faint to matter waits, and so do updates, to keep the line free for first alerts. */
#define FS_FAINT_WAIT_MS 1500U
#define FS_UPDATE_GAP_MS 1000U

/* The horizontal peak that has come or is to be expected, from the peaks since a pick. */
uint32_t fs_expected_peak_ug(uint32_t vertical_ug, uint32_t horizontal_ug);
/* By Worden et al. (2012), rounded down. All below II is I. */
uint8_t fs_intensity_of(uint32_t horizontal_ug);
/* Whether going from `before` to `after` passes III or `threshold`, and so must be told at once. */
bool fs_intensity_passes(uint8_t before, uint8_t after, uint8_t threshold);
/* Below both III and `threshold`, if that is not 0. */
bool fs_intensity_is_faint(uint8_t intensity, uint8_t threshold);

#endif
