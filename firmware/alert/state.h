/* All that a node keeps for alerts: as a station, as an owner and as a subscriber. */
#ifndef FS_ALERT_STATE_H
#define FS_ALERT_STATE_H

#include "alert/ballot.h"
#include "alert/tally.h"

#define FS_FOLLOWED_ZONES 4U

typedef struct {
    uint32_t heard_ms;
    uint16_t zone;
    uint8_t heard[FS_ZONE_SIDES]; /* from each owner, until the verdict's rest is over; else 0 */
} fs_followed;

/* Starts zeroed. */
typedef struct {
    uint32_t ticked_ms;
    uint32_t tidy_ms;
    uint32_t raised_until_ms;
    uint16_t owed_votes; /* a bit for each side of each of `zones` */
    uint8_t unreported;  /* a bit for each of `zones` whose owner is to tell the gateway */
    uint8_t followed_count;
    bool follows_all; /* that it should */
    bool may_owe_alerts;
    bool is_raised;
    fs_ballot ballot;
    fs_zone_list zones; /* that we vote in */
    fs_followed followed[FS_FOLLOWED_ZONES];
    fs_tally tally;
} fs_alerting;

#endif
