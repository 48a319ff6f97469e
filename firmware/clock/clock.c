#include "clock/clock.h"

#include "base/timing.h"

#define FIRST_GAP_MS 500U
#define LAST_GAP_MS 16000U
#define LONGEST_ROUND_TRIP_MS 5000U
#define DRIFT_DIVISOR 1024U /* the error is taken to grow by a thousandth of the time passed */
#define DAY_MS 86400000U
#define YEAR_9999_MS 253370764800000

void fs_clock_start_asking(fs_clock *clock, uint32_t now_ms) {
    clock->ask_ms = now_ms;
    clock->ask_gap_ms = FIRST_GAP_MS;
}

int64_t fs_clock_utc(const fs_clock *clock, uint32_t local_ms) {
    return clock->utc_ms + (int32_t)(local_ms - clock->local_ms);
}

uint32_t fs_clock_error(const fs_clock *clock, uint32_t now_ms) {
    return clock->error_ms + (now_ms - clock->local_ms) / DRIFT_DIVISOR;
}

static void set(fs_clock *clock, int64_t utc_ms, uint32_t error_ms, uint32_t now_ms) {
    clock->utc_ms = utc_ms;
    clock->error_ms = error_ms;
    clock->local_ms = now_ms;
}

void fs_clock_tick(fs_clock *clock, uint32_t now_ms) {
    if (now_ms - clock->local_ms > DAY_MS) {
        /* Keeps the reference within reach of the wrapping counter. */
        set(clock, fs_clock_utc(clock, now_ms), fs_clock_error(clock, now_ms), now_ms);
    }
}

bool fs_clock_wants_time(fs_clock *clock, uint32_t now_ms) {
    if (!fs_due(now_ms, clock->ask_ms)) {
        return false;
    }
    clock->ask_ms = now_ms + clock->ask_gap_ms;
    if (clock->ask_gap_ms < LAST_GAP_MS) {
        clock->ask_gap_ms *= 2;
    }
    return true;
}

void fs_clock_answer(fs_clock *clock, uint32_t asked_ms, int64_t utc_ms, uint32_t now_ms) {
    const uint32_t round_trip_ms = now_ms - asked_ms;
    if (round_trip_ms > LONGEST_ROUND_TRIP_MS || utc_ms < 0 || utc_ms > YEAR_9999_MS) {
        return;
    }
    const uint32_t error_ms = (round_trip_ms + 1) / 2;
    const int64_t told_ms = utc_ms + error_ms;
    const int64_t step_ms = told_ms - fs_clock_utc(clock, now_ms);
    const uint32_t own_error_ms = fs_clock_error(clock, now_ms);
    /* A slow answer is still news if both cannot be right. */
    const bool contradicts = (step_ms < 0 ? -step_ms : step_ms) > (int64_t)own_error_ms + error_ms;
    if (!clock->is_set || error_ms <= own_error_ms || contradicts) {
        set(clock, told_ms, error_ms, now_ms);
        clock->is_set = true;
    }
}
