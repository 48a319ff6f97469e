/* An owner's count of stations' votes, and its verdict for each of the zones that it owns. */
#ifndef FS_ALERT_TALLY_H
#define FS_ALERT_TALLY_H

#include "alert/places.h"
#include "generated/wire.h"

#define FS_TALLY_VOTES 12
#define FS_TALLY_ZONES 8

/* One station's latest pick, whose shaking grew from `picked_ms` for `rising_ms`. */
typedef struct {
    uint32_t station; /* a fingerprint */
    uint32_t picked_ms;
    fs_place place;
    uint16_t rising_ms;
    uint8_t intensity;
    uint8_t zones; /* a bit for each verdict that it counts for; none in a free place */
} fs_vote;

typedef struct {
    uint32_t decided_ms; /* a rise that comes while it is still owed keeps this time */
    uint16_t zone;
    uint8_t intensity; /* 0 while nothing is confirmed */
    uint8_t sides : 2; /* a bit for each of the zone's keys that votes came by */
    uint8_t owed : 2;  /* and for each whose tree has yet to hear of this verdict */
    bool is_urgent : 1;
    uint8_t unreported : 2; /* and for each side that the gateway has yet to hear of */
} fs_verdict;

/* Starts zeroed. */
typedef struct {
    fs_vote votes[FS_TALLY_VOTES];
    fs_verdict verdicts[FS_TALLY_ZONES];
} fs_tally;

/* For this long after a verdict, only a stronger one is announced. */
static inline uint32_t fs_verdict_rest_ms(const fs_wire_settings *settings) {
    return settings->alert_lifetime_s * (1000U / 4);
}

/* Repeats and reordering are harmless. When full, it keeps the strongest. */
void fs_tally_count(fs_tally *tally, const fs_wire_zone_pick *pick,
                    const fs_wire_settings *settings, uint32_t now_ms);
/* Call about once a second. */
void fs_tally_expire(fs_tally *tally, const fs_wire_settings *settings, uint32_t now_ms);

#endif
