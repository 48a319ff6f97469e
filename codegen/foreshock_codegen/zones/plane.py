"""The globe as a rectangle: x is longitude and y is latitude, in degrees."""

import math
import warnings
from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import Geod
from shapely.geometry.base import BaseGeometry

Floats = NDArray[np.float64]

WGS84 = Geod(ellps="WGS84")
WORLD = shapely.box(-180, -90, 180, 90)
NOTHING = shapely.Polygon()

_CUT_SLACK_DEG = 1e-12  # 0.1 µm, well above the rounding of a cut
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)


def polygons(shape: BaseGeometry) -> list[shapely.Polygon]:
    """The parts of `shape` that have an area."""
    is_single = isinstance(shape, shapely.Polygon)
    parts = [shape] if is_single else shapely.get_parts(shapely.get_parts(shape))
    return [part for part in parts if isinstance(part, shapely.Polygon) and not part.is_empty]


def rings(shape: BaseGeometry) -> list[Floats]:
    """Every shell and hole, each closed."""
    return [
        shapely.get_coordinates(ring)
        for part in polygons(shape)
        for ring in shapely.get_rings(part)
    ]


def area_m2(shape: BaseGeometry) -> float:
    """The area on the ellipsoid. pyproj's would take the edges for geodesics."""
    return math.fsum(_signed_area_m2(ring) for ring in rings(shapely.orient_polygons(shape)))


def _signed_area_m2(ring: Floats) -> float:
    """Green's theorem, with Gauss-Legendre quadrature along each edge."""
    lon, lat = np.radians(ring[:, :1] - ring[0, 0]), np.radians(ring[:, 1:])
    along = (_NODES + 1) / 2
    rise = np.diff(lat, axis=0)
    lons, lats = lon[:-1] + np.diff(lon, axis=0) * along, lat[:-1] + rise * along
    density = WGS84.b**2 * np.cos(lats) / (1 - WGS84.es * np.sin(lats) ** 2) ** 2
    return float(np.sum(lons * density * rise * _WEIGHTS) / 2)


def fill_rings(shell_and_holes: Sequence[Floats]) -> BaseGeometry:
    """What the first ring of (lon, lat) encloses and the others don't, cut at the antimeridian."""
    shell = _fill_ring(shell_and_holes[0], _CUT_SLACK_DEG)
    holes = [_fill_ring(hole, -_CUT_SLACK_DEG) for hole in shell_and_holes[1:]]
    return shell - merged(holes) if holes else shell


def _fill_ring(vertices: Floats, slack: float) -> BaseGeometry:
    is_closed = np.array_equal(vertices[0], vertices[-1])
    ring = vertices if is_closed else np.vstack([vertices, vertices[:1]])
    literal = _close_over_pole(ring, count_turns(ring))
    if not _unrolled(*literal).is_valid:
        # A step between 180 and -180 along a parallel may be one point written twice.
        joined = _close_over_pole(ring, count_turns(ring, np.diff(ring[:, 1]) == 0))
        if _unrolled(*joined).is_valid:
            return fold(*joined, slack)
        reason = shapely.is_valid_reason(_unrolled(*literal))
        warnings.warn(f"repaired a ring that is not valid: {reason}", stacklevel=4)
    return fold(*literal, slack)


def _unrolled(ring: Floats, turns: Floats) -> shapely.Polygon:
    return shapely.Polygon(ring + np.outer(turns, (360, 0)))


def count_turns(ring: Floats, seam_is_short: NDArray[np.bool_] | bool = False) -> Floats:
    """At each vertex, how often the ring has crossed the antimeridian eastward."""
    step = np.diff(ring[:, 0])
    crosses = (np.abs(step) > 180) & ((np.abs(step) < 360) | seam_is_short)
    return np.concatenate([[0], np.cumsum(-np.sign(step) * crosses)])


def _close_over_pole(ring: Floats, turns: Floats) -> tuple[Floats, Floats]:
    """Join a ring that goes round the globe to the one pole it touches, or on its smaller side."""
    if not turns[-1]:
        return ring, turns
    step = np.diff(ring[:, 0] + 360 * turns)
    height = np.sin(np.radians((ring[:-1, 1] + ring[1:, 1]) / 2))
    pole = 90.0 if np.sum(step * height) * turns[-1] >= 0 else -90.0
    if len(touched := set(ring[:, 1].tolist()) & {-90.0, 90.0}) == 1:
        pole = touched.pop()
    # From the vertex nearest to the pole, the way there crosses no edge.
    start = int(np.argmax(ring[:-1, 1] * pole))
    ring = np.vstack([ring[start:-1], ring[: start + 1]])
    turns = np.concatenate([turns[start:-1], turns[: start + 1] + turns[-1]]) - turns[start]
    corner = (ring[0, 0], pole)
    return np.vstack([ring, corner, corner]), np.concatenate([turns, [turns[-1], 0]])


def fold(ring: Floats, turns: Floats, slack: float = 0.0) -> BaseGeometry:
    """Wrap into WORLD the polygon whose longitudes are those of `ring` plus 360 times `turns`.

    Keeping the turns apart lets each vertex land on its own coordinates to the last bit.
    Where the antimeridian cuts a sloping edge, the rounded cut moves outward by `slack` degrees.
    """
    unrolled = ring[:, 0] + 360 * turns
    first, last = math.floor(unrolled.min() / 360 + 0.5), math.ceil(unrolled.max() / 360 - 0.5)
    pieces = []
    for turn in range(first, last + 1):
        copy = _unrolled(ring, turns - turn)
        valid = shapely.make_valid(copy, method="structure", keep_collapsed=False)
        pieces.append(valid if first == last else _widen_cuts(valid & WORLD, ring, slack))
    return merged(pieces)


def _widen_cuts(piece: BaseGeometry, ring: Floats, slack: float) -> BaseGeometry:
    own_latitudes = ring[np.abs(ring[:, 0]) == 180, 1]

    def widened(outline: shapely.LinearRing) -> Floats:
        corners = shapely.get_coordinates(outline)[:-1]
        before, after = np.roll(corners, 1, axis=0), np.roll(corners, -1, axis=0)
        edge = np.where(before[:, :1] == corners[:, :1], after - corners, corners - before)
        is_cut = (np.abs(corners[:, 0]) == 180) & ~np.isin(corners[:, 1], own_latitudes)
        # The inside is on an edge's left, so south is outward for one that runs east.
        corners[:, 1] -= slack * np.sign(edge[:, 0]) * (is_cut & (edge[:, 1] != 0))
        return corners.clip((-180, -90), (180, 90))

    parts = [
        shapely.Polygon(widened(part.exterior), [widened(hole) for hole in part.interiors])
        for part in polygons(shapely.orient_polygons(piece))
    ]
    return merged(parts) if slack and all(shapely.is_valid(parts)) else piece


def aliases(shape: BaseGeometry) -> BaseGeometry:
    """The other coordinates of its points: 180° is -180°, and a pole has every longitude.

    They are lines, given here as strips one float (3 nm) wide so that all shapes are polygons.
    """
    west, south, east, north = shape.bounds
    lines: list[BaseGeometry] = []
    for lon in {west, east} & {-180, 180}:
        seam = shape & shapely.LineString([(lon, -90), (lon, 90)])
        lines += list(shapely.get_parts(shapely.transform(seam, lambda xy: xy * (-1, 1))))
    lines += [shapely.LineString([(-180, lat), (180, lat)]) for lat in {south, north} & {-90, 90}]
    return merged([_strip(*line.bounds) for line in lines if not shape.covers(line)])


def _strip(west: float, south: float, east: float, north: float) -> BaseGeometry:
    if west == east:
        east = math.nextafter(east, 0)
    if south == north:
        north -= math.copysign(math.ulp(90), north)
    return shapely.box(west, south, east, north)


def merged(shapes: Sequence[BaseGeometry]) -> BaseGeometry:
    """The union, as a valid (Multi)Polygon. Parts that don't overlap keep their vertices."""
    parts = [part for shape in shapes for part in polygons(shape)]
    if len(parts) <= 1:
        return parts[0] if parts else NOTHING
    whole = shapely.MultiPolygon(parts)
    return whole if whole.is_valid else shapely.union_all(parts)
