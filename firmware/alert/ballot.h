/* A station's votes on its latest pick: as the shaking grows, and a few times more. */
#ifndef FS_ALERT_BALLOT_H
#define FS_ALERT_BALLOT_H

#include "alert/places.h"

/* Starts zeroed. */
typedef struct {
    uint32_t picked_ms;
    uint32_t peak_ug;
    uint32_t voted_ms; /* when the last round began */
    uint16_t rising_ms;
    uint8_t intensity;
    uint8_t voted;       /* the intensity at the last round; 0 before the first */
    uint8_t rounds_left; /* unless the intensity grows */
    bool is_urgent;      /* the round that has begun */
} fs_ballot;

void fs_ballot_open(fs_ballot *ballot, uint32_t at_ms);
/* Takes the peaks since the pick, for as long as the trigger is on. */
void fs_ballot_feel(fs_ballot *ballot, uint32_t vertical_ug, uint32_t horizontal_ug,
                    uint32_t at_ms);
uint16_t fs_ballot_age_ms(const fs_ballot *ballot, uint32_t now_ms);
/* Whether it is too late to vote, as after an outage. */
bool fs_ballot_is_stale(const fs_ballot *ballot, uint32_t now_ms);
/* If this returns true, vote now. */
bool fs_ballot_begin_round(fs_ballot *ballot, uint8_t threshold, uint32_t now_ms);

#endif
