#include "drivers/adxl355.h"

#include "app/board.h"

enum {
    REG_DEVID_AD = 0x00,
    REG_STATUS = 0x04, /* FIFO_ENTRIES follows */
    REG_FIFO_DATA = 0x11,
    REG_FILTER = 0x28,
    REG_RANGE = 0x2C,
    REG_POWER_CTL = 0x2D,
    REG_RESET = 0x2F,
    REG_SHADOW = 0x50,
};

#define STATUS_FIFO_OVR 0x04U
#define STATUS_NVM_BUSY 0x10U
#define FILTER_125_HZ 0x05U       /* low-pass at 31.25 Hz, no high-pass */
#define RANGE_2_G_FAST_MODE 0x01U /* clears I2C_HS, which is set at reset */
#define POWER_MEASURE 0x00U
#define RESET_CODE 0x52U

#define FIFO_ENTRIES_MAX 96U
#define ENTRY_BYTES 3U
#define ENTRY_IS_X 0x01U
#define ENTRY_EMPTY 0x02U
#define AXES 3U

#define PERIOD_MS 8U
#define GROUP_DELAY_MS 12U /* 1.54 periods */
#define RESET_MS 10U
#define RESETS_MAX 8U /* after which it is our copy of the trim that is in doubt */
#define RETRY_MS 1000U

static void enter(fs_adxl355 *sensor, fs_adxl355_state state, uint32_t now_ms) {
    sensor->state = state;
    sensor->since_ms = now_ms;
    sensor->axes_seen = 0;
    sensor->unbroken = false;
}

static bool read_registers(const fs_adxl355 *sensor, uint8_t reg, uint8_t *out, size_t size) {
    return fs_board_i2c_read(sensor->address, reg, out, (uint8_t)size) == FS_OK;
}

static bool registers_hold(const fs_adxl355 *sensor, uint8_t reg, const uint8_t *expected,
                           size_t size) {
    uint8_t found[FS_ADXL355_SHADOW_BYTES];
    bool same = read_registers(sensor, reg, found, size);
    for (size_t i = 0; same && i < size; i++) {
        same = found[i] == expected[i];
    }
    return same;
}

static bool set_register(const fs_adxl355 *sensor, uint8_t reg, uint8_t value) {
    return fs_board_i2c_write(sensor->address, reg, value) == FS_OK &&
           registers_hold(sensor, reg, &value, 1);
}

static fs_adxl355_state reset(fs_adxl355 *sensor) {
    sensor->resets++;
    /* The chip may restart before it acknowledges; if it is really gone, the next read says so. */
    const fs_status status = fs_board_i2c_write(sensor->address, REG_RESET, RESET_CODE);
    return status == FS_TIMEOUT ? FS_ADXL355_ABSENT : FS_ADXL355_RESETTING;
}

static fs_adxl355_state probe(fs_adxl355 *sensor) {
    static const uint8_t identity[] = {0xAD, 0x1D, 0xED};
    const bool found = registers_hold(sensor, REG_DEVID_AD, identity, sizeof identity) &&
                       read_registers(sensor, REG_SHADOW, sensor->shadow, sizeof sensor->shadow);
    sensor->resets = 0;
    return found ? reset(sensor) : FS_ADXL355_ABSENT;
}

static fs_adxl355_state configure(fs_adxl355 *sensor) {
    uint8_t status = 0;
    if (!read_registers(sensor, REG_STATUS, &status, 1)) {
        return FS_ADXL355_ABSENT;
    }
    if (status & STATUS_NVM_BUSY) {
        return FS_ADXL355_RESETTING;
    }
    /* A soft reset can load the factory trim wrongly, and the maker's remedy is another one. */
    if (!registers_hold(sensor, REG_SHADOW, sensor->shadow, sizeof sensor->shadow)) {
        return sensor->resets < RESETS_MAX ? reset(sensor) : FS_ADXL355_ABSENT;
    }
    /* The chip takes its configuration only in standby, so POWER_CTL comes last. */
    const bool done = set_register(sensor, REG_RANGE, RANGE_2_G_FAST_MODE) &&
                      set_register(sensor, REG_FILTER, FILTER_125_HZ) &&
                      set_register(sensor, REG_POWER_CTL, POWER_MEASURE);
    return done ? FS_ADXL355_MEASURING : FS_ADXL355_ABSENT;
}

/* 20 bits of two's complement, left-justified, at 256,000 counts per g. */
static int32_t micro_g(const uint8_t *entry) {
    const uint32_t bits = (uint32_t)entry[0] << 12 | (uint32_t)entry[1] << 4 | entry[2] >> 4;
    const int32_t counts = (int32_t)(bits ^ 0x80000U) - 0x80000;
    return (counts * 125) >> 5;
}

/* Adds one FIFO entry to the sample being gathered, and says whether that completed it. */
static bool gather(fs_adxl355 *sensor, const uint8_t *entry) {
    const bool empty = (entry[2] & ENTRY_EMPTY) != 0;
    const bool is_x = (entry[2] & ENTRY_IS_X) != 0;
    if (empty || is_x) {
        sensor->axes_seen = 0;
    }
    if (empty || (!is_x && sensor->axes_seen == 0)) {
        return false;
    }
    sensor->axes[sensor->axes_seen++] = micro_g(entry);
    if (sensor->axes_seen < AXES) {
        return false;
    }
    sensor->axes_seen = 0;
    return true;
}

/* The FIFO's newest sample came out of the filter during the past period. Within that window,
 * keep to the even spacing of the earlier ones: its edges then pull the estimate onto the chip's
 * own phase, and make it follow the chip's clock, which is not ours. */
static uint32_t newest_sample_ms(const fs_adxl355 *sensor, uint32_t entries, uint32_t now_ms) {
    const uint32_t latest_ms = now_ms - GROUP_DELAY_MS;
    if (!sensor->unbroken) {
        return latest_ms - PERIOD_MS / 2;
    }
    const uint32_t samples = (entries + AXES - 1) / AXES;
    const int32_t age_ms = (int32_t)(latest_ms - (sensor->last_at_ms + samples * PERIOD_MS));
    if (age_ms < 0) {
        return latest_ms;
    }
    return latest_ms - ((uint32_t)age_ms < PERIOD_MS ? (uint32_t)age_ms : PERIOD_MS);
}

static bool read_fifo(fs_adxl355 *sensor, uint32_t entries, uint32_t now_ms,
                      fs_adxl355_reading *out, size_t *count) {
    uint8_t bytes[FS_ADXL355_BATCH * AXES * ENTRY_BYTES];
    const uint32_t taken = entries < FS_ADXL355_BATCH * AXES ? entries : FS_ADXL355_BATCH * AXES;
    if (!read_registers(sensor, REG_FIFO_DATA, bytes, (size_t)taken * ENTRY_BYTES)) {
        return false;
    }
    const uint32_t newest_ms = newest_sample_ms(sensor, entries, now_ms);
    for (uint32_t i = 0; i < taken; i++) {
        if (gather(sensor, &bytes[(size_t)i * ENTRY_BYTES])) {
            sensor->last_at_ms = newest_ms - (entries - 1 - i) / AXES * PERIOD_MS;
            sensor->unbroken = true;
            out[(*count)++] = (fs_adxl355_reading){
                .sample = {sensor->axes[0], sensor->axes[1], sensor->axes[2]},
                .at_ms = sensor->last_at_ms,
            };
        }
    }
    return true;
}

static bool measure(fs_adxl355 *sensor, uint32_t now_ms, fs_adxl355_reading *out, size_t *count) {
    uint8_t head[2];
    if (!read_registers(sensor, REG_STATUS, head, sizeof head) || head[1] > FIFO_ENTRIES_MAX) {
        return false;
    }
    if (head[0] & STATUS_FIFO_OVR) {
        sensor->axes_seen = 0;
        sensor->unbroken = false;
    }
    if (head[1] == 0) {
        /* After a dip in its supply the chip still answers, but from standby. */
        static const uint8_t measuring = POWER_MEASURE;
        return registers_hold(sensor, REG_POWER_CTL, &measuring, 1);
    }
    return read_fifo(sensor, head[1], now_ms, out, count);
}

void fs_adxl355_init(fs_adxl355 *sensor, uint8_t address) {
    *sensor = (fs_adxl355){.state = FS_ADXL355_UNKNOWN, .address = address};
}

size_t fs_adxl355_poll(fs_adxl355 *sensor, uint32_t now_ms,
                       fs_adxl355_reading out[FS_ADXL355_BATCH]) {
    const uint32_t waited_ms = now_ms - sensor->since_ms;
    size_t count = 0;
    if (sensor->state == FS_ADXL355_MEASURING) {
        if (!measure(sensor, now_ms, out, &count)) {
            enter(sensor, FS_ADXL355_ABSENT, now_ms);
        }
    } else if (sensor->state == FS_ADXL355_RESETTING) {
        if (waited_ms >= RESET_MS) {
            enter(sensor, configure(sensor), now_ms);
        }
    } else if (sensor->state == FS_ADXL355_UNKNOWN || waited_ms >= RETRY_MS) {
        enter(sensor, probe(sensor), now_ms);
    }
    return count;
}
