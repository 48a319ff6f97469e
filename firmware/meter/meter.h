/* Averages an analog input over steps that are aligned to a clock, and calibrates the means. */
#ifndef FS_METER_METER_H
#define FS_METER_METER_H

#include "generated/wire.h"

#define FS_METER_SHORTEST_STEP_MS 100U
#define FS_METER_LONGEST_STEP_MS 604800000U /* a week */
#define FS_METER_HELD 24
#define FS_METER_MISSING UINT32_MAX

typedef struct {
    uint32_t step;    /* the low bits of its start time divided by its length */
    uint32_t mean_uv; /* or FS_METER_MISSING */
} fs_meter_mean;

typedef struct {
    const fs_wire_settings *settings;
    bool started;
    bool is_live; /* the last step had a reading */
    uint8_t held_first, held_count;
    int64_t start_ms; /* of the step being averaged */
    uint64_t sum_uv;
    uint32_t in_range, out_of_range;
    fs_meter_mean held[FS_METER_HELD]; /* a ring of those that wait for room in the outbox */
} fs_meter;

/* `settings` must outlive the meter. */
FS_CHECKED fs_status fs_meter_init(fs_meter *meter, const fs_wire_settings *settings);

/* Returns whether a step has ended, and then its mean is in `ended`. `time_ms` is not negative, and
 * may be off by `error_ms`: a sample that near to a step's edge is left out. */
bool fs_meter_sample(fs_meter *meter, uint32_t input_uv, int64_t time_ms, uint32_t error_ms,
                     fs_meter_mean *ended);
/* Abandons the step being averaged, as when the time becomes UTC. */
void fs_meter_restart(fs_meter *meter);

/* The agent's level for a mean that is not missing. */
int16_t fs_meter_level(const fs_meter *meter, uint32_t mean_uv);

/* Returns false if the oldest had to make room. */
bool fs_meter_hold(fs_meter *meter, fs_meter_mean mean);
/* Returns false if none is held. */
bool fs_meter_oldest(const fs_meter *meter, fs_wire_reading *reading);
void fs_meter_release_oldest(fs_meter *meter);

#endif
