"""Everything within a geodesic distance of a polygon or a line, to 0.1% of that distance.

The result is a union of discs along the edges. Their outlines are up to 0.04% too large, edges
are first simplified by 0.01%, and the steps below keep the error between two discs under 0.05%.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from foreshock_codegen.errors import InputError
from foreshock_codegen.zones.disc import disc_around, eastern_half
from foreshock_codegen.zones.plane import Floats, count_turns, fold, rings
from foreshock_codegen.zones.points import KM, Point, check_distance, check_point, check_type
from foreshock_codegen.zones.shapes import Shape

LEAST_BUFFER_M, MOST_BUFFER_M = 1.0, 5000 * KM

_DISC_PRECISION = 2e-4
_SIMPLIFIED_BY = 1e-4
# Discs this many radii apart leave a notch of 0.05² / 8 radii.
_DISC_SPACING = 0.05
# A disc's width in longitude is so nearly linear over this share of its distance from the pole
# that the hull of two is their sweep, to 0.025² / 4 radii.
_HULL_RISE = 0.025
_LONGEST_DEGREE_M, _SHORTEST_DEGREE_M = 111_700, 110_500

_Vertex = tuple[float, float]


class Buffered(Shape):
    """A polygon, grown by `distance_m` on the ellipsoid. Its holes shrink."""

    def __init__(self, shape: Shape, distance_m: float) -> None:
        check_type(shape, Shape, "Buffer a Polygon, a MultiPolygon or a Box.")
        swept = [part for ring in rings(shape.geometry) for part in sweep(ring, distance_m)]
        super().__init__(shapely.union_all([shape.geometry, *swept]))


class Corridor(Shape):
    """Within `distance_m` of a line whose edges are like a polygon's."""

    def __init__(self, line: Sequence[Point], distance_m: float) -> None:
        check_type(line, Sequence, "Give the line as a list of points.")
        for point in line:
            check_point(point)
        if len(line) < 2:
            raise InputError("a line has fewer than two points", remedy="Give two or more.")
        vertices = np.array([(point.lon, point.lat) for point in line], dtype=np.float64)
        super().__init__(shapely.union_all(sweep(vertices, distance_m)))


def sweep(line: Floats, distance_m: float) -> list[BaseGeometry]:
    """Overlapping shapes that make up the buffer of a line of (lon, lat)."""
    check_distance(distance_m)
    if not LEAST_BUFFER_M <= distance_m <= MOST_BUFFER_M:
        raise InputError(
            f"a buffer of {distance_m:g} m is out of range",
            remedy=f"Give from {LEAST_BUFFER_M:g} m to {MOST_BUFFER_M / KM:,g} km.",
        )
    unrolled = shapely.LineString(line + np.outer(count_turns(line), (360, 0)))
    simple = unrolled.simplify(_SIMPLIFIED_BY * distance_m / _LONGEST_DEGREE_M)
    edges = pairwise((lon, lat) for lon, lat in shapely.get_coordinates(simple).tolist())
    return [part for start, end in edges for part in _sweep_edge(start, end, distance_m)]


def _sweep_edge(start: _Vertex, end: _Vertex, radius_m: float) -> Iterator[BaseGeometry]:
    run, rise = abs(end[0] - start[0]), abs(end[1] - start[1])
    nearest, furthest = sorted((abs(start[1]), abs(end[1])))
    to_pole = 90 - furthest - radius_m / _SHORTEST_DEGREE_M
    widest = math.cos(math.radians(max(nearest - rise, 0)))
    if to_pole > 0 and rise <= _HULL_RISE * min(to_pole, 45):
        corners = np.vstack(
            [np.add(_outline(lat, radius_m), (lon, 0)) for lon, lat in (start, end)]
        )
        hull = shapely.get_coordinates(shapely.LineString(corners).convex_hull)
        yield fold(hull, np.zeros(len(hull)))
    elif math.hypot(run * widest, rise) * _LONGEST_DEGREE_M <= _DISC_SPACING * radius_m:
        for lon, lat in (start, end):
            yield disc_around(lat, math.remainder(lon, 360), radius_m, _DISC_PRECISION)
    else:
        middle = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
        yield from _sweep_edge(start, middle, radius_m)
        yield from _sweep_edge(middle, end, radius_m)


@lru_cache(maxsize=4)
def _outline(lat: float, radius_m: float) -> Floats:
    """Of a disc on the prime meridian that holds no pole, and so is convex on the map."""
    tolerance_m = _DISC_PRECISION * radius_m
    east = eastern_half(lat, radius_m + tolerance_m, tolerance_m)
    return np.vstack([east, east * (-1, 1)])
