/* A two-pole Butterworth high-pass in state-variable form, which stays exact in integers even with
 * a corner a thousandth of the sample rate, where a biquad's coefficients would not. */
#ifndef FS_DETECTOR_FILTER_H
#define FS_DETECTOR_FILTER_H

#include <stdint.h>

/* Signals are in 1/32 micro-g. With input clipped at 8 g no state can overflow. */
#define FS_FILTER_SHIFT 5

typedef struct {
    int32_t low;
    int32_t band; /* the output's integral, times the corner in rad/s */
    int32_t coefficient_q24;
} fs_filter;

/* Starts as if the input had always been `resting_ug`. The corner is under a tenth of the rate. */
void fs_filter_init(fs_filter *filter, uint32_t corner_mhz, uint32_t rate_mhz, int32_t resting_ug);
/* Keeps the corner in its place at another rate, without disturbing the signal. */
void fs_filter_tune(fs_filter *filter, uint32_t corner_mhz, uint32_t rate_mhz);
int32_t fs_filter_step(fs_filter *filter, int32_t input_ug);

#endif
