/* UTC on a node, from round trips to the gateway. */
#ifndef FS_CLOCK_CLOCK_H
#define FS_CLOCK_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t utc_ms; /* when the local time was `local_ms` */
    uint32_t local_ms;
    uint32_t error_ms; /* at that moment */
    uint32_t ask_ms;
    uint32_t ask_gap_ms;
    bool is_set;
} fs_clock;

/* Asks at once and then ever less often. Call after every connection to a broker. */
void fs_clock_start_asking(fs_clock *clock, uint32_t now_ms);
/* Call at least once a day, connected or not. */
void fs_clock_tick(fs_clock *clock, uint32_t now_ms);
/* If this returns true, ask now. */
bool fs_clock_wants_time(fs_clock *clock, uint32_t now_ms);
/* The gateway said `utc_ms` to the request that we sent at `asked_ms`. */
void fs_clock_answer(fs_clock *clock, uint32_t asked_ms, int64_t utc_ms, uint32_t now_ms);

/* Both are meaningless until `is_set`. */
int64_t fs_clock_utc(const fs_clock *clock, uint32_t local_ms);
uint32_t fs_clock_error(const fs_clock *clock, uint32_t now_ms);

#endif
