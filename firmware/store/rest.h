/* Spaces out the saves that a node makes of its own accord, to spare the storage.
 *
 * The rest doubles with each save since boot. Two slots of 100,000 cycles then last ten years of
 * hourly saves (87,660), with room for the 13 quicker ones after each of 8,000 resets. */
#ifndef FS_STORE_REST_H
#define FS_STORE_REST_H

#include <stdbool.h>
#include <stdint.h>

#define FS_FIRST_REST_MS 1000U
#define FS_LAST_REST_MS 3600000U

/* Starts zeroed. */
typedef struct {
    uint32_t since_ms;
    uint32_t length_ms;
} fs_rest;

static inline bool fs_rest_is_over(const fs_rest *rest, uint32_t now_ms) {
    return now_ms - rest->since_ms >= rest->length_ms;
}

static inline void fs_rest_begin(fs_rest *rest, uint32_t now_ms) {
    const uint32_t length_ms = rest->length_ms == 0 ? FS_FIRST_REST_MS : 2 * rest->length_ms;
    *rest = (fs_rest){now_ms, length_ms < FS_LAST_REST_MS ? length_ms : FS_LAST_REST_MS};
}

#endif
