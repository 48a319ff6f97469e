"""The fastest ways found to route with tg and with shapely. Each gives a polygon's number or -1."""

from importlib.util import find_spec
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from ci.benchmarks.zones.timing import load_peer

Floats = NDArray[np.float64]
Shapes = NDArray[np.object_]

_TG_YSTRIPES = 3
_ROWS, _COLUMNS = 181, 361
_DECLARATIONS = """
void *tg_parse_wkb_ix(const char *wkb, size_t size, int index);
void tg_geom_free(void *geometry);
bool tg_geom_intersects_xy(const void *geometry, double x, double y);
void route_with_tg(bool (*)(const void *, double, double), void **, const int32_t *,
                   const int32_t *, const double *, const double *, size_t, int32_t *);
"""


class TgGrid:
    """Calls the tg that is compiled into togo's extension module, with tg's fastest index."""

    def __init__(self, polygons: Shapes) -> None:
        togo = find_spec("togo")
        if togo is None or togo.origin is None:
            raise SystemExit("togo is missing; ci/bench installs it")
        self._harness = load_peer("tg_grid.c", _DECLARATIONS)
        ffi = self._harness.ffi
        tg: Any = ffi.dlopen(togo.origin)
        self._tg = tg
        self._polygons = [
            ffi.gc(tg.tg_parse_wkb_ix(wkb, len(wkb), _TG_YSTRIPES), tg.tg_geom_free)
            for wkb in shapely.to_wkb(polygons)
        ]
        cells: list[list[int]] = [[] for _ in range(_ROWS * _COLUMNS)]
        boxes = (shapely.bounds(polygons) + np.array([180, 90, 180, 90])).astype(int).tolist()
        for number, (west, south, east, north) in enumerate(boxes):
            for row in range(south, north + 1):
                for column in range(west, east + 1):
                    cells[row * _COLUMNS + column].append(number)
        self._starts = ffi.new("int32_t[]", np.cumsum([0, *map(len, cells)]).tolist())
        self._candidates = ffi.new("int32_t[]", [number for cell in cells for number in cell])

    def route(self, lats: Floats, lons: Floats) -> NDArray[np.int32]:
        buffer = self._harness.ffi.from_buffer
        found = np.empty(len(lats), np.int32)
        index = (self._tg.tg_geom_intersects_xy, self._polygons, self._starts, self._candidates)
        points = (buffer("double[]", lats.data), buffer("double[]", lons.data), len(lats))
        self._harness.lib.route_with_tg(*index, *points, buffer("int32_t[]", found.data))
        return found


def sweep(polygons: Shapes, lats: Floats, lons: Floats) -> NDArray[np.int32]:
    """Sort by longitude, then test each prepared polygon on the points in its box."""
    order = np.argsort(lons)
    xs, ys = lons[order], lats[order]
    found = np.full(len(lats), -1, np.int32)
    for number, (west, south, east, north) in enumerate(shapely.bounds(polygons)):
        first, end = np.searchsorted(xs, west), np.searchsorted(xs, east, "right")
        boxed = first + np.flatnonzero((ys[first:end] >= south) & (ys[first:end] <= north))
        found[order[boxed[shapely.intersects_xy(polygons[number], xs[boxed], ys[boxed])]]] = number
    return found
