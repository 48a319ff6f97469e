/* Routes with tg behind a grid of one-degree cells, with no Python in the loop. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef bool (*intersects_xy)(const void *geometry, double x, double y);

/* `starts[cell]` to `starts[cell + 1]` in `candidates` are the polygons whose boxes meet a cell.
 * Writes the first that holds each point, or -1: countries don't overlap, so tg may stop there. */
void route_with_tg(intersects_xy intersects, const void *const *polygons, const int32_t *starts,
                   const int32_t *candidates, const double *lats, const double *lons, size_t count,
                   int32_t *found) {
    for (size_t i = 0; i < count; i++) {
        const int cell = (int)(lats[i] + 90) * 361 + (int)(lons[i] + 180);
        found[i] = -1;
        for (int32_t at = starts[cell]; at < starts[cell + 1]; at++) {
            if (intersects(polygons[candidates[at]], lons[i], lats[i])) {
                found[i] = candidates[at];
                break;
            }
        }
    }
}
