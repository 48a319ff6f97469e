#include "clock/gnss.h"

#define SECOND_MS 1000U
#define PULSE_ERROR_MS 1U /* the counter's resolution */
#define SLACK_MS 60U      /* in a second, on the worst oscillator */

void fs_gnss_pulse(fs_gnss *gnss, uint32_t local_ms) {
    gnss->pulse_ms = local_ms;
    gnss->has_unnamed_pulse = true;
}

fs_gnss_quality fs_gnss_sentence(fs_gnss *gnss, int64_t utc_ms, uint32_t now_ms, fs_fix *fix) {
    if (utc_ms < 0 || utc_ms > INT64_MAX / 2) {
        return FS_GNSS_NOTHING;
    }
    if (now_ms - gnss->pulse_ms > 2 * SECOND_MS) {
        gnss->has_unnamed_pulse = false;
        *fix = (fs_fix){utc_ms + SECOND_MS / 2, now_ms, SECOND_MS / 2 + PULSE_ERROR_MS};
        return FS_GNSS_COARSE;
    }
    if (!gnss->has_unnamed_pulse || utc_ms % SECOND_MS != 0) {
        return FS_GNSS_NOTHING;
    }
    /* A spike on the pin, or a sentence held up past the next pulse, breaks the rhythm. */
    const bool follows = (uint32_t)utc_ms - gnss->named_utc_ms == SECOND_MS &&
                         gnss->pulse_ms - gnss->named_ms - (SECOND_MS - SLACK_MS) <= 2 * SLACK_MS;
    gnss->has_unnamed_pulse = false;
    gnss->named_ms = gnss->pulse_ms;
    gnss->named_utc_ms = (uint32_t)utc_ms;
    *fix = (fs_fix){utc_ms, gnss->pulse_ms, PULSE_ERROR_MS};
    return follows ? FS_GNSS_PULSE : FS_GNSS_NOTHING;
}
