/* All that a node keeps for the sake of its clock. */
#ifndef FS_CLOCK_TIMEKEEPING_H
#define FS_CLOCK_TIMEKEEPING_H

#include "clock/asking.h"
#include "clock/cadence.h"
#include "clock/gnss.h"

typedef enum {
    FS_TIME_FROM_NOWHERE,
    FS_TIME_FROM_GATEWAY,
    FS_TIME_FROM_GNSS,
    FS_TIME_FROM_PEER,
} fs_time_source;

typedef struct {
    fs_asking asking;
    fs_gnss gnss;
    fs_cadence cadence;
    uint32_t peer_choice; /* a random state; while it stands still, the same peer is asked */
    bool peer_helped;
    uint8_t source; /* the fs_time_source that last improved the clock */
} fs_timekeeping;

#endif
