#include "clock/clock.h"

#define ONE_Q24 (1 << 24)
#define WANDER_Q24 839U    /* 50 ppm: how far temperature moves a crystal's rate */
#define TOLERANCE_SHIFT 3U /* before it is measured, the rate is within 8 times that */
#define MOST_DISTRUST 7U   /* 5%, for an RC oscillator */
#define MOST_DRIFT_Q24 (ONE_Q24 / 16)
#define LONGEST_BASE_MS 3600000
#define LONGEST_ROUND_TRIP_MS 5000U
#define DAY_MS 86400000
#define LARGEST_MS (1U << 30) /* errors and ages stop here, so their sums fit */
#define YEAR_9999_MS 253370764800000

static uint64_t size_of(int64_t value) {
    return (uint64_t)(value < 0 ? -value : value);
}

static uint32_t capped(uint64_t span_ms) {
    return span_ms < LARGEST_MS ? (uint32_t)span_ms : LARGEST_MS;
}

static int32_t since(const fs_fix *fix, uint32_t local_ms) {
    return (int32_t)(local_ms - fix->local_ms);
}

static uint32_t wander_q24(const fs_clock *clock) {
    return WANDER_Q24 << clock->distrust;
}

int64_t fs_clock_true_span(const fs_clock *clock, int32_t span_ms) {
    return span_ms + (((int64_t)span_ms * clock->drift_q24 + ONE_Q24 / 2) >> 24);
}

int64_t fs_clock_utc(const fs_clock *clock, uint32_t local_ms) {
    return clock->latest.utc_ms + fs_clock_true_span(clock, since(&clock->latest, local_ms));
}

uint32_t fs_clock_error(const fs_clock *clock, uint32_t local_ms) {
    const uint64_t growth_q24 = size_of(since(&clock->latest, local_ms)) * clock->doubt_q24;
    /* Rounded up, after half a millisecond for the rounding of fs_clock_utc. */
    return capped(clock->latest.error_ms + ((growth_q24 + ONE_Q24 / 2 + ONE_Q24) >> 24));
}

uint32_t fs_clock_age(const fs_clock *clock, uint32_t local_ms) {
    return capped(clock->age_ms + size_of(since(&clock->latest, local_ms)));
}

uint32_t fs_clock_holds_for(const fs_clock *clock, uint32_t growth_ms) {
    return (growth_ms << 24) / clock->doubt_q24;
}

int32_t fs_clock_drift_ppb(const fs_clock *clock) {
    return (int32_t)((int64_t)clock->drift_q24 * 1000000000 >> 24);
}

static fs_fix reading(const fs_clock *clock, uint32_t local_ms) {
    return (fs_fix){fs_clock_utc(clock, local_ms), local_ms, fs_clock_error(clock, local_ms)};
}

void fs_clock_tick(fs_clock *clock, uint32_t now_ms) {
    /* Keeps both fixes within reach of the wrapping counter. */
    if (since(&clock->latest, now_ms) > DAY_MS) {
        clock->age_ms = fs_clock_age(clock, now_ms);
        clock->base = clock->latest = reading(clock, now_ms);
    }
}

/* The mean rate since the base is known to within the two errors, and the coming rate to within
 * the wander of that. */
static void measure_drift(fs_clock *clock) {
    const fs_fix *base = &clock->base;
    const fs_fix *latest = &clock->latest;
    const int32_t span_ms = since(base, latest->local_ms);
    const uint32_t errors_ms = base->error_ms + latest->error_ms;
    const bool is_complete = span_ms >= LONGEST_BASE_MS;
    if (span_ms > (int64_t)errors_ms) {
        const int64_t gain_ms = latest->utc_ms - base->utc_ms - span_ms;
        const int64_t drift_q24 = gain_ms * ONE_Q24 / span_ms;
        const uint32_t doubt_q24 =
            (uint32_t)((int64_t)errors_ms * ONE_Q24 / span_ms) + 2 + wander_q24(clock);
        /* A whole hour's measure replaces a better but older one, as crystals age. */
        const uint32_t limit_q24 = clock->doubt_q24 + (is_complete ? wander_q24(clock) : 0);
        if (doubt_q24 < limit_q24 && size_of(drift_q24) <= MOST_DRIFT_Q24) {
            clock->drift_q24 = (int32_t)drift_q24;
            clock->doubt_q24 = doubt_q24;
        }
    }
    if (is_complete && clock->distrust > 0) {
        clock->distrust--;
    }
    if (is_complete || latest->error_ms < base->error_ms / 4) {
        clock->base = *latest;
    }
}

/* Either the source's clock was set or our oscillator is worse than assumed. Allow for both. */
static void step(fs_clock *clock, fs_fix fix, uint32_t age_ms) {
    if (clock->is_set) {
        const unsigned distrust = clock->distrust + 2U;
        clock->distrust = (uint8_t)(distrust < MOST_DISTRUST ? distrust : MOST_DISTRUST);
    }
    clock->base = clock->latest = fix;
    clock->age_ms = age_ms;
    clock->doubt_q24 = wander_q24(clock) << TOLERANCE_SHIFT;
    clock->is_set = true;
}

/* The two must meet. */
static fs_fix common_part(fs_fix a, fs_fix b) {
    const int64_t a_from = a.utc_ms - a.error_ms;
    const int64_t b_from = b.utc_ms - b.error_ms;
    const int64_t a_to = a.utc_ms + a.error_ms;
    const int64_t b_to = b.utc_ms + b.error_ms;
    const int64_t from_ms = a_from > b_from ? a_from : b_from;
    const int64_t to_ms = a_to < b_to ? a_to : b_to;
    const uint32_t error_ms = (uint32_t)(to_ms - from_ms + 1) / 2;
    return (fs_fix){from_ms + error_ms, a.local_ms, error_ms};
}

static bool is_plausible(fs_fix fix) {
    return fix.utc_ms >= 0 && fix.utc_ms <= YEAR_9999_MS && fix.error_ms < LARGEST_MS;
}

fs_fix_result fs_clock_take(fs_clock *clock, fs_fix fix, uint32_t age_ms) {
    if (!is_plausible(fix)) {
        return FS_FIX_IGNORED;
    }
    const fs_fix own = reading(clock, fix.local_ms);
    if (!clock->is_set || size_of(fix.utc_ms - own.utc_ms) > own.error_ms + fix.error_ms) {
        if (clock->is_set && age_ms > fs_clock_age(clock, fix.local_ms)) {
            return FS_FIX_IGNORED;
        }
        step(clock, fix, age_ms);
        return FS_FIX_STEPPED;
    }
    const fs_fix common = common_part(own, fix);
    if (common.error_ms >= own.error_ms) {
        return FS_FIX_IGNORED;
    }
    clock->latest = common;
    clock->age_ms = age_ms;
    measure_drift(clock);
    return FS_FIX_NARROWED;
}

fs_fix_result fs_clock_take_answer(fs_clock *clock, fs_fix told, uint32_t age_ms, uint32_t now_ms) {
    const uint32_t round_trip_ms = now_ms - told.local_ms;
    if (round_trip_ms > LONGEST_ROUND_TRIP_MS || !is_plausible(told)) {
        return FS_FIX_IGNORED;
    }
    /* The answer took anything from none to all of the round trip. Our own measure of that may be
     * 5% short, and each clock is read to a whole millisecond. */
    const uint32_t half_ms = round_trip_ms / 2;
    const fs_fix fix = {told.utc_ms + half_ms, now_ms, told.error_ms + half_ms + half_ms / 8 + 2};
    return fs_clock_take(clock, fix, capped((uint64_t)age_ms + round_trip_ms));
}
