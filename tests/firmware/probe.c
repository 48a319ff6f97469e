#include "detector/detector.h"
#include "store/settings.h"

#include "probe.h"

/* 0 if the frame is refused. */
size_t probe_reencode(const uint8_t *frame, size_t size, uint8_t *out, size_t capacity) {
    fs_message message;
    return fs_wire_decode(&message, frame, size) == FS_OK ? fs_wire_encode(&message, out, capacity)
                                                          : 0;
}

int probe_settings(const uint8_t *block, size_t size) {
    fs_wire_settings settings;
    return (int)fs_settings_read(&settings, block, size);
}

/* In: time, x, y, z. Out: pick, level or -1, peak acceleration, peak velocity. */
void probe_detect(const uint8_t *block, size_t size, const int32_t *rows, size_t count,
                  int32_t *found) {
    fs_wire_settings settings;
    fs_detector detector;
    if (fs_settings_read(&settings, block, size) != FS_OK ||
        fs_detector_init(&detector, &settings) != FS_OK) {
        __builtin_trap();
    }
    for (; count > 0; count--, rows += 4, found += 4) {
        const fs_sample sample = {rows[1], rows[2], rows[3]};
        const fs_detection step = fs_detector_step(&detector, &sample, (uint32_t)rows[0]);
        const fs_peaks peaks = fs_detector_peaks(&detector);
        found[0] = step.pick;
        found[1] = step.has_level ? step.level : -1;
        found[2] = (int32_t)peaks.acceleration_ug;
        found[3] = (int32_t)peaks.velocity_um_s;
    }
}
