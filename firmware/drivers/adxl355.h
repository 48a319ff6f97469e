/* Analog Devices ADXL355 accelerometer on the board's I2C bus, at +-2 g and 125 Hz. */
#ifndef FS_DRIVERS_ADXL355_H
#define FS_DRIVERS_ADXL355_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/sample.h"

#define FS_ADXL355_ADDRESS_ASEL_LOW 0x1DU
#define FS_ADXL355_BATCH 8U
#define FS_ADXL355_SHADOW_BYTES 5U

typedef struct {
    fs_sample sample;
    uint32_t at_ms; /* when the ground moved, which is before the chip's filter let it through */
} fs_adxl355_reading;

typedef enum {
    FS_ADXL355_UNKNOWN,
    FS_ADXL355_ABSENT,
    FS_ADXL355_RESETTING,
    FS_ADXL355_MEASURING,
} fs_adxl355_state;

typedef struct {
    fs_adxl355_state state;
    uint32_t since_ms;   /* when `state` was entered */
    uint32_t last_at_ms; /* of the last reading; meaningful only while `unbroken` */
    int32_t axes[3];     /* the sample being gathered from the FIFO, micro-g */
    uint8_t axes_seen;
    uint8_t address;
    uint8_t resets;                          /* since the chip was found */
    uint8_t shadow[FS_ADXL355_SHADOW_BYTES]; /* the factory trim, as it was before the reset */
    bool unbroken;                           /* no sample was lost since the last reading */
} fs_adxl355;

void fs_adxl355_init(fs_adxl355 *sensor, uint8_t address);

/* Returns how many new readings it stored, oldest first. It also finds and configures the chip,
 * and does so again once a second after any failure; it never waits except for the bus.
 * The FIFO holds 256 ms, and what a slower caller loses shows as a jump in `at_ms`. */
size_t fs_adxl355_poll(fs_adxl355 *sensor, uint32_t now_ms,
                       fs_adxl355_reading out[FS_ADXL355_BATCH]);

#endif
