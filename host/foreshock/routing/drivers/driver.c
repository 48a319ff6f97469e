/* Routes a batch through the code for boards. */
#include "zones.h"

/* Writes each point's count of labels, and as many of the ids as fit, end to end.
 * Returns how many ids there are in all. */
size_t fs_route_points(const int32_t *lats_e7, const int32_t *lons_e7, const int64_t *times_s,
                       size_t count, uint32_t *counts, uint16_t *ids, size_t capacity) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t used = total < capacity ? total : capacity;
#if FS_ZONES_TIMED
        const size_t found = fs_zones_route(fs_zones_table, lats_e7[i], lons_e7[i], times_s[i],
                                            ids + used, capacity - used);
#else
        (void)times_s;
        const size_t found =
            fs_zones_route(fs_zones_table, lats_e7[i], lons_e7[i], ids + used, capacity - used);
#endif
        counts[i] = (uint32_t)found;
        total += found;
    }
    return total;
}
