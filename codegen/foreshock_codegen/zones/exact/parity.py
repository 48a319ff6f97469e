"""Reduce "is the point in this area?" to a cell's own edges.

An edge that misses the cell passes wholly east or west of it. One to the east crosses a point's
ray if just one of its ends is north of the point. Along a chain of such edges the shared ends
cancel. That leaves a constant, and the ends shared with the cell's own edges: those get a flag.
"""

import numpy as np
import shapely

from foreshock_codegen.zones.exact.layout import Bools, Floats, Ints
from foreshock_codegen.zones.exact.leaves import Leaves
from foreshock_codegen.zones.exact.raster import PAD, Level

_GOLDEN, _SILVER = 5**0.5 / 2 - 0.5, 2**0.5 - 1
# Above the relative rounding error of a 2 by 2 determinant of differences.
_DOUBT = 1e-15


def edge_flags(level: Level, leaves: Leaves) -> Ints:
    cell = level.link_cell[level.edge_link]
    east, lat, half = level.lon[cell] + level.side / 2, level.lat[cell], level.side / 2 + PAD
    x1, y1, x2, y2 = leaves.ends(level.edge)
    first = (x1 > east) & (np.abs(y1 - lat) <= half)
    second = (x2 > east) & (np.abs(y2 - lat) <= half)
    return first.astype(np.int64) + 2 * second


def link_parities(level: Level, leaves: Leaves, flags: Ints) -> Bools:
    """The constant of each link to an area, from shapely's answer at a point clear of its edges."""
    parities = np.zeros(len(level.link_cell), np.bool_)
    pending = level.link_leaf < leaves.area_count
    attempt = 0
    while pending.any():
        attempt += 1
        lon = level.lon[level.link_cell] + level.side * (attempt * _GOLDEN % 1 - 0.5)
        lat = level.lat[level.link_cell] + level.side * (attempt * _SILVER % 1 - 0.5)
        flips, doubts = _flips(level, leaves, flags, lon[level.edge_link], lat[level.edge_link])
        odd = np.bincount(level.edge_link[flips], minlength=len(lon)) % 2 == 1
        shapes = leaves.shapes[level.link_leaf[pending]]
        parities[pending] = odd[pending] ^ shapely.intersects_xy(shapes, lon[pending], lat[pending])
        pending &= np.bincount(level.edge_link[doubts], minlength=len(lon)) > 0
    return parities


def _flips(
    level: Level, leaves: Leaves, flags: Ints, lon: Floats, lat: Floats
) -> tuple[Bools, Bools]:
    """By edge: whether a reader flips the parity there, and whether rounding could decide that."""
    x1, y1, x2, y2 = leaves.ends(level.edge)
    left, right = (x2 - x1) * (lat - y1), (y2 - y1) * (lon - x1)
    above1, above2 = y1 > lat, y2 > lat
    crosses = (above1 != above2) & ((left > right) == above2)
    flips = crosses ^ (above1 & (flags & 1 > 0)) ^ (above2 & (flags & 2 > 0))
    spans = (np.minimum(y1, y2) <= lat) & (lat <= np.maximum(y1, y2))
    return flips, spans & (np.abs(left - right) <= _DOUBT * (np.abs(left) + np.abs(right)))
