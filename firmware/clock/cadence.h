/* A sensor's true sample rate. It runs on its own oscillator, often a percent off. */
#ifndef FS_CLOCK_CADENCE_H
#define FS_CLOCK_CADENCE_H

#include "clock/clock.h"

typedef struct {
    uint32_t rate_mhz; /* nominal until a minute without a gap has been measured */
    uint32_t first_ms;
    uint32_t last_ms;
    uint32_t count; /* samples from `first_ms` on */
    uint16_t longest_gap_ms;
} fs_cadence;

/* `nominal_hz` is not 0. */
void fs_cadence_init(fs_cadence *cadence, uint16_t nominal_hz);
/* Returns whether `rate_mhz` has been measured anew. */
bool fs_cadence_sample(fs_cadence *cadence, const fs_clock *clock, uint32_t at_ms);
/* Rounded to the nearest millisecond, and at least 1. */
uint32_t fs_cadence_period_ms(const fs_cadence *cadence);

#endif
