/* UTC on a node, as an interval that holds the truth, and the drift of its oscillator.
 *
 * Each fix is such an interval too, and the clock keeps what the two have in common. So time that
 * comes back round a loop of peers, wider than it left, can do no harm. Sends nothing. */
#ifndef FS_CLOCK_CLOCK_H
#define FS_CLOCK_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* When the local counter turned `local_ms`, UTC was within `error_ms` of `utc_ms`. */
typedef struct {
    int64_t utc_ms;
    uint32_t local_ms;
    uint32_t error_ms;
} fs_fix;

typedef enum {
    FS_FIX_IGNORED,  /* it said nothing new, or was not believed */
    FS_FIX_NARROWED, /* the error fell */
    FS_FIX_STEPPED,  /* the first fix, or one that proved the clock wrong */
} fs_fix_result;

/* Starts zeroed. Rates are fractions in Q24. */
typedef struct {
    fs_fix latest;
    fs_fix base;        /* an earlier one, to measure the drift from */
    uint32_t age_ms;    /* at `latest`, since the gateway or a GNSS receiver told that time */
    int32_t drift_q24;  /* how much faster UTC runs than the local counter */
    uint32_t doubt_q24; /* how far off that may be */
    uint8_t distrust;   /* doublings of what the oscillator is assumed to stray */
    bool is_set;
} fs_clock;

/* Call at least once a day. */
void fs_clock_tick(fs_clock *clock, uint32_t now_ms);

/* Of two times that cannot both be right, the younger is believed. */
fs_fix_result fs_clock_take(fs_clock *clock, fs_fix fix, uint32_t age_ms);
/* Takes `told`, which another clock read between our `told.local_ms` and `now_ms`. */
fs_fix_result fs_clock_take_answer(fs_clock *clock, fs_fix told, uint32_t age_ms, uint32_t now_ms);

/* These are meaningless until `is_set`. `local_ms` may be up to three weeks past. */
int64_t fs_clock_utc(const fs_clock *clock, uint32_t local_ms);
uint32_t fs_clock_error(const fs_clock *clock, uint32_t local_ms);
uint32_t fs_clock_age(const fs_clock *clock, uint32_t local_ms);
/* How long the error takes to grow by `growth_ms`, which is under 256. */
uint32_t fs_clock_holds_for(const fs_clock *clock, uint32_t growth_ms);

/* Positive if the local counter is slow. 0 until it has been measured. */
int32_t fs_clock_drift_ppb(const fs_clock *clock);
/* The true length of a span of local time, under 24 days. */
int64_t fs_clock_true_span(const fs_clock *clock, int32_t span_ms);

#endif
