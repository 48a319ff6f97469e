/* Pairs a GNSS receiver's pulses with the sentences that name them. */
#ifndef FS_CLOCK_GNSS_H
#define FS_CLOCK_GNSS_H

#include "clock/clock.h"

/* Starts zeroed. */
typedef struct {
    uint32_t pulse_ms;
    uint32_t named_ms;     /* the last pulse that a sentence named */
    uint32_t named_utc_ms; /* the low bits of that name */
    bool has_unnamed_pulse;
} fs_gnss;

typedef enum {
    FS_GNSS_NOTHING,
    FS_GNSS_COARSE, /* from the sentence alone */
    FS_GNSS_PULSE,
} fs_gnss_quality;

void fs_gnss_pulse(fs_gnss *gnss, uint32_t local_ms);
/* A sentence dated `utc_ms` has arrived, less than a second after that time. */
fs_gnss_quality fs_gnss_sentence(fs_gnss *gnss, int64_t utc_ms, uint32_t now_ms, fs_fix *fix);

#endif
