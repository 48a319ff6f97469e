#include "alert/ballot.h"

#include "alert/intensity.h"
#include "base/timing.h"

/* Repeats reach an owner that has only just become one. They come 1, 2 and 4 s apart. */
#define REPEATS 3U
#define STALE_AFTER_MS 10000U

void fs_ballot_open(fs_ballot *ballot, uint32_t at_ms) {
    *ballot =
        (fs_ballot){.picked_ms = at_ms, .intensity = FS_INTENSITY_NOT_FELT, .rounds_left = REPEATS};
}

void fs_ballot_feel(fs_ballot *ballot, uint32_t vertical_ug, uint32_t horizontal_ug,
                    uint32_t at_ms) {
    const uint32_t peak_ug = fs_expected_peak_ug(vertical_ug, horizontal_ug);
    if (peak_ug <= ballot->peak_ug) {
        return;
    }
    ballot->peak_ug = peak_ug;
    const uint8_t intensity = fs_intensity_of(peak_ug);
    if (intensity <= ballot->intensity) {
        return;
    }
    /* A vote's times are 16 bits, so very long shaking keeps only its last stretch. */
    const uint32_t longest_ms = UINT16_MAX - STALE_AFTER_MS;
    if ((int32_t)(at_ms - ballot->picked_ms) > (int32_t)longest_ms) {
        ballot->picked_ms = at_ms - longest_ms;
    }
    ballot->rising_ms = fs_ballot_age_ms(ballot, at_ms);
    ballot->intensity = intensity;
    ballot->rounds_left = REPEATS;
}

uint16_t fs_ballot_age_ms(const fs_ballot *ballot, uint32_t now_ms) {
    return fs_due(now_ms, ballot->picked_ms) ? (uint16_t)(now_ms - ballot->picked_ms) : 0;
}

bool fs_ballot_is_stale(const fs_ballot *ballot, uint32_t now_ms) {
    return fs_due(now_ms, ballot->picked_ms + ballot->rising_ms + STALE_AFTER_MS);
}

bool fs_ballot_begin_round(fs_ballot *ballot, uint8_t threshold, uint32_t now_ms) {
    if (ballot->rounds_left == 0) {
        return false;
    }
    const bool is_faint = fs_intensity_is_faint(ballot->intensity, threshold);
    if (is_faint && fs_ballot_age_ms(ballot, now_ms) < FS_FAINT_WAIT_MS) {
        return false;
    }
    ballot->is_urgent = fs_intensity_passes(ballot->voted, ballot->intensity, threshold);
    const uint32_t gap_ms = FS_UPDATE_GAP_MS << (REPEATS - ballot->rounds_left);
    if (!ballot->is_urgent && ballot->voted > 0 && now_ms - ballot->voted_ms < gap_ms) {
        return false;
    }
    if (is_faint) {
        ballot->rounds_left = 0; /* not worth repeating */
    } else if (ballot->intensity == ballot->voted) {
        ballot->rounds_left--;
    }
    ballot->voted = ballot->intensity;
    ballot->voted_ms = now_ms;
    return true;
}
