/* A recursive STA/LTA on signal energy. Unlike a running sum it cannot drift or go negative. */
#ifndef FS_DETECTOR_TRIGGER_H
#define FS_DETECTOR_TRIGGER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t sta_samples;
    uint32_t lta_samples;
    uint32_t on_q8;
    uint32_t off_q8;
    uint32_t floor; /* the least background amplitude assumed, in the signal's units */
} fs_trigger_settings;

typedef struct {
    int64_t sta, lta;
    int64_t side_sta, side_lta; /* of the horizontals */
    int64_t least_lta;
    int64_t peak;     /* of the STA in this trigger */
    int64_t older[2]; /* `peak` as it was at the ends of the last two STA windows */
    uint32_t sta_weight_q24, lta_weight_q24;
    uint32_t inverse_on_q24, inverse_off_q24;
    uint32_t sta_samples, lta_samples;
    uint32_t seen;       /* samples so far, up to one LTA window */
    uint32_t since_pick; /* samples */
    bool on;
    bool shearing; /* the horizontals hold the trigger on */
} fs_trigger;

void fs_trigger_init(fs_trigger *trigger, const fs_trigger_settings *settings);
/* Takes a sample's energies, and returns whether it is a pick. `frozen`: the sensor only repeated
 * its last reading. */
bool fs_trigger_step(fs_trigger *trigger, int64_t vertical, int64_t horizontal, bool frozen);
/* False until half an LTA window has been seen. */
bool fs_trigger_armed(const fs_trigger *trigger);
uint16_t fs_trigger_ratio_q8(const fs_trigger *trigger);

#endif
