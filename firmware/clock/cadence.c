#include "clock/cadence.h"

#define WINDOW_MS 60000
#define MHZ_MS 1000000U /* a rate in millihertz times its period */
#define STAMP_JITTER_MS 20U

void fs_cadence_init(fs_cadence *cadence, uint16_t nominal_hz) {
    *cadence = (fs_cadence){.rate_mhz = nominal_hz * 1000U};
    cadence->longest_gap_ms = (uint16_t)(2 * fs_cadence_period_ms(cadence) + STAMP_JITTER_MS);
}

bool fs_cadence_sample(fs_cadence *cadence, const fs_clock *clock, uint32_t at_ms) {
    /* A driver's estimate of a sample's time can fall a little before the last one's. */
    const int32_t gap_ms = (int32_t)(at_ms - cadence->last_ms);
    const bool is_unbroken = cadence->count > 0 && gap_ms >= -cadence->longest_gap_ms &&
                             gap_ms <= cadence->longest_gap_ms;
    const int32_t span_ms = (int32_t)(at_ms - cadence->first_ms);
    const bool is_measured = is_unbroken && span_ms >= WINDOW_MS;
    if (is_measured) {
        const int64_t true_ms = fs_clock_true_span(clock, span_ms);
        cadence->rate_mhz = (uint32_t)(((int64_t)cadence->count * MHZ_MS + true_ms / 2) / true_ms);
    }
    if (is_measured || !is_unbroken) {
        cadence->first_ms = at_ms;
        cadence->count = 0;
    }
    cadence->count++;
    cadence->last_ms = at_ms;
    return is_measured;
}

uint32_t fs_cadence_period_ms(const fs_cadence *cadence) {
    const uint32_t period_ms = (MHZ_MS + cadence->rate_mhz / 2) / cadence->rate_mhz;
    return period_ms > 0 ? period_ms : 1;
}
