#include "meter/meter.h"

#define SAMPLE_JITTER_MS 10U
#define LARGEST_VALUE (INT64_MAX / 2) /* so that the difference of two fits */

static bool is_moderate(int64_t value) {
    return value >= -LARGEST_VALUE && value <= LARGEST_VALUE;
}

fs_status fs_meter_init(fs_meter *meter, const fs_wire_settings *settings) {
    if (settings->step_ms < FS_METER_SHORTEST_STEP_MS ||
        settings->step_ms > FS_METER_LONGEST_STEP_MS || settings->low_uv >= settings->high_uv ||
        settings->high_uv > INT32_MAX || !is_moderate(settings->low_value_e6) ||
        !is_moderate(settings->high_value_e6) || !is_moderate(settings->low_level) ||
        !is_moderate(settings->high_level)) {
        return FS_MALFORMED;
    }
    fs_clear(meter, sizeof *meter);
    meter->settings = settings;
    return FS_OK;
}

void fs_meter_restart(fs_meter *meter) {
    meter->started = false;
}

static void begin_step(fs_meter *meter, int64_t time_ms) {
    meter->started = true;
    meter->start_ms = time_ms - time_ms % meter->settings->step_ms;
    meter->sum_uv = 0;
    meter->in_range = 0;
    meter->out_of_range = 0;
}

static fs_meter_mean mean_of_step(const fs_meter *meter) {
    const uint32_t count = meter->in_range;
    const bool valid = count > meter->out_of_range;
    return (fs_meter_mean){
        .step = (uint32_t)(meter->start_ms / meter->settings->step_ms),
        .mean_uv = valid ? (uint32_t)((meter->sum_uv + count / 2) / count) : FS_METER_MISSING,
    };
}

static void add(fs_meter *meter, uint32_t input_uv) {
    if (input_uv < meter->settings->low_uv || input_uv > meter->settings->high_uv) {
        meter->out_of_range++;
    } else {
        meter->in_range++;
        meter->sum_uv += input_uv;
    }
}

bool fs_meter_sample(fs_meter *meter, uint32_t input_uv, int64_t time_ms, uint32_t error_ms,
                     fs_meter_mean *ended) {
    const int64_t step_ms = meter->settings->step_ms;
    const bool is_over = meter->started && time_ms >= meter->start_ms + step_ms;
    if (is_over) {
        *ended = mean_of_step(meter);
        meter->is_live = ended->mean_uv != FS_METER_MISSING;
    }
    /* A clock that is set back a little waits for this step, rather than repeat the last. */
    if (!meter->started || is_over || time_ms < meter->start_ms - step_ms) {
        begin_step(meter, time_ms);
    }
    const int64_t doubt_ms = (int64_t)error_ms + SAMPLE_JITTER_MS;
    const int64_t margin_ms = doubt_ms < step_ms / 3 ? doubt_ms : step_ms / 3;
    const int64_t into_ms = time_ms - meter->start_ms;
    if (into_ms >= margin_ms && into_ms < step_ms - margin_ms) {
        add(meter, input_uv);
    }
    return is_over;
}

/* On the line from `low` to `high`, rounded. Dividing first keeps the products in range. */
static int64_t calibrated(const fs_meter *meter, uint32_t mean_uv, int64_t low, int64_t high) {
    const int64_t span_uv = meter->settings->high_uv - meter->settings->low_uv;
    const int64_t above_uv = mean_uv - meter->settings->low_uv;
    const int64_t rise = high - low;
    const int64_t half = rise < 0 ? -span_uv / 2 : span_uv / 2;
    return low + (rise / span_uv * above_uv) + ((rise % span_uv * above_uv + half) / span_uv);
}

int16_t fs_meter_level(const fs_meter *meter, uint32_t mean_uv) {
    const fs_wire_settings *settings = meter->settings;
    const int64_t level = calibrated(meter, mean_uv, settings->low_level, settings->high_level);
    if (level < -INT16_MAX) {
        return -INT16_MAX;
    }
    return (int16_t)(level > INT16_MAX ? INT16_MAX : level);
}

void fs_meter_release_oldest(fs_meter *meter) {
    meter->held_first = (uint8_t)((meter->held_first + 1U) % FS_METER_HELD);
    meter->held_count--;
}

bool fs_meter_hold(fs_meter *meter, fs_meter_mean mean) {
    const bool had_room = meter->held_count < FS_METER_HELD;
    if (!had_room) {
        fs_meter_release_oldest(meter);
    }
    meter->held[(meter->held_first + meter->held_count++) % FS_METER_HELD] = mean;
    return had_room;
}

bool fs_meter_oldest(const fs_meter *meter, fs_wire_reading *reading) {
    if (meter->held_count == 0) {
        return false;
    }
    const fs_wire_settings *settings = meter->settings;
    const fs_meter_mean mean = meter->held[meter->held_first];
    const int32_t steps_ago =
        (int32_t)((uint32_t)(meter->start_ms / settings->step_ms) - mean.step);
    *reading = (fs_wire_reading){
        .time_ms = meter->start_ms - ((int64_t)steps_ago * settings->step_ms),
        .valid = mean.mean_uv != FS_METER_MISSING,
    };
    if (reading->valid) {
        reading->value_e6 =
            calibrated(meter, mean.mean_uv, settings->low_value_e6, settings->high_value_e6);
    }
    return true;
}
