/* Runs the nodes' detector over a packet of samples, for the gateway. */
#include "detector/detector.h"
#include "store/settings.h"

typedef struct {
    fs_wire_settings settings;
    fs_detector detector;
} fs_station;

/* The detector's state after a sample. */
typedef struct {
    uint32_t pick;
    uint32_t on;
    uint32_t ratio_q8;
    uint32_t acceleration_ug;
    uint32_t velocity_um_s;
} fs_station_row;

size_t fs_station_size(void);
fs_status fs_station_init(fs_station *station, const uint8_t *settings, size_t size);
bool fs_station_feed(fs_station *station, uint32_t rate_mhz, const fs_sample *samples,
                     const uint32_t *at_ms, size_t count, fs_station_row *rows);

size_t fs_station_size(void) {
    return sizeof(fs_station);
}

fs_status fs_station_init(fs_station *station, const uint8_t *settings, size_t size) {
    const fs_status status = fs_settings_read(&station->settings, settings, size);
    return status == FS_OK ? fs_detector_init(&station->detector, &station->settings) : status;
}

/* `count` is at least 1. Returns whether the detector is then listening. */
bool fs_station_feed(fs_station *station, uint32_t rate_mhz, const fs_sample *samples,
                     const uint32_t *at_ms, size_t count, fs_station_row *rows) {
    fs_detector *detector = &station->detector;
    fs_detector_retune(detector, rate_mhz);
    for (size_t i = 0; i < count; i++) {
        const bool pick = fs_detector_step(detector, &samples[i], at_ms[i]).pick;
        if (pick) {
            fs_detector_reset_peaks(detector);
        }
        const fs_peaks peaks = fs_detector_peaks(detector);
        rows[i] = (fs_station_row){pick, detector->trigger.on,
                                   pick ? fs_trigger_ratio_q8(&detector->trigger) : 0U,
                                   peaks.acceleration_ug, peaks.velocity_um_s};
    }
    return fs_detector_listening(detector, at_ms[count - 1]);
}
