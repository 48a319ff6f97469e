"""Regions whose edges are straight in longitude and latitude. Each includes its boundary."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from foreshock_codegen.cache import digest
from foreshock_codegen.errors import InputError
from foreshock_codegen.zones.expr import Area, Expr, Or
from foreshock_codegen.zones.plane import Floats, aliases, fill_rings, fold, merged
from foreshock_codegen.zones.points import Point, check_point, check_type
from foreshock_codegen.zones.regions import Bounds, Place


class Shape(Place):
    """A valid shapely (Multi)Polygon within ±180 and ±90, whose x is longitude."""

    def __init__(self, geometry: BaseGeometry) -> None:
        if geometry.is_empty:
            raise InputError(
                "the polygon encloses nothing",
                remedy="Give corners that are not in one line, and holes smaller than the shell.",
            )
        self.geometry = shapely.normalize(geometry)
        # Apart, since a union would put new, rounded vertices on the edges that they meet.
        self._pieces = [each for each in (self.geometry, self._aliases()) if not each.is_empty]
        shapely.prepare(self._pieces)

    def _aliases(self) -> BaseGeometry:
        return aliases(self.geometry)

    def contains(self, point: Point, time: int = 0) -> bool:
        return any(shapely.intersects_xy(piece, point.lon, point.lat) for piece in self._pieces)

    @property
    def expr(self) -> Expr:
        areas = tuple(map(Area, self._pieces))
        return areas[0] if len(areas) == 1 else Or(areas)

    @cached_property
    def bounds(self) -> Bounds:
        west, south, east, north = zip(*(piece.bounds for piece in self._pieces), strict=True)
        return min(west), min(south), max(east), max(north)

    def definition(self) -> list[object]:
        return ["shape", digest(shapely.to_wkb(piece, byte_order=1) for piece in self._pieces)]


class Polygon(Shape):
    """Rings may be open, and wind either way."""

    def __init__(self, shell: Sequence[Point], holes: Sequence[Sequence[Point]] = ()) -> None:
        super().__init__(fill_rings([_vertices(ring) for ring in (shell, *holes)]))


class MultiPolygon(Shape):
    """The points in any of the polygons, which may overlap."""

    def __init__(self, parts: Iterable[Shape]) -> None:
        remedy = "Give a list of polygons."
        check_type(parts, Iterable, remedy)
        geometries = []
        for part in parts:
            check_type(part, Shape, remedy)
            geometries.append(part.geometry)
        super().__init__(merged(geometries))


class Box(Shape):
    """From `west` eastward to `east`: over the antimeridian if `east` is the smaller."""

    def __init__(self, south: float, west: float, north: float, east: float) -> None:
        boxes = [shapely.box(*bounds) for bounds in split_box(south, west, north, east)]
        super().__init__(merged([box for box in boxes if box.area > 0]))


def split_box(south: float, west: float, north: float, east: float) -> list[Bounds]:
    """One box or, over the antimeridian, two."""
    low, high = Point(south, west), Point(north, east)
    if low.lat > high.lat:
        raise InputError(
            f"the box's south, {south}, is above its north, {north}",
            remedy="Give south, west, north and east, in that order.",
        )
    spans = [(west, east)] if west <= east else [(west, 180), (-180, east)]
    return [(start, south, end, north) for start, end in spans]


class LeftOf(Shape):
    """To the left of the line through `start` and `end`, facing `end`, out to the map's edges.

    The map is cut at the antimeridian or, if the short way between the two crosses that, at 0°.
    """

    def __init__(self, start: Point, end: Point) -> None:
        check_point(start)
        check_point(end)
        if start == end:
            raise InputError("the line's two points are the same", remedy="Move one of them.")
        crosses = 180 < abs(end.lon - start.lon) < 360
        corners = _left_part(_exact(start, crosses), _exact(end, crosses), 0 if crosses else -180)
        turns = np.array([x > 180 for x, _ in corners], dtype=np.float64)
        ring = np.array([(x - 360 * (x > 180), y) for x, y in corners], dtype=np.float64)
        super().__init__(fold(ring, turns))


class RightOf(LeftOf):
    """To the right of the line through `start` and `end`, facing `end`."""

    def __init__(self, start: Point, end: Point) -> None:
        super().__init__(end, start)


_Exact = tuple[Fraction, Fraction]


def _exact(point: Point, from_greenwich: bool) -> _Exact:
    lon = Fraction(float(point.lon))
    return lon % 360 if from_greenwich else lon, Fraction(float(point.lat))


def _left_part(a: _Exact, b: _Exact, west: int) -> list[_Exact]:
    """Clip the map exactly. `a` and `b` become corners, so that rounding leaves them on the rim."""

    def leftness(point: _Exact) -> Fraction:
        return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])

    frame = [(west, -90), (west + 360, -90), (west + 360, 90), (west, 90)]
    corners = [(Fraction(x), Fraction(y)) for x, y in frame]
    kept = []
    for p, q in zip(corners, [*corners[1:], corners[0]], strict=True):
        here, there = leftness(p), leftness(q)
        if here >= 0:
            kept.append(p)
        if (here >= 0) != (there >= 0):
            share = here / (here - there)
            kept.append((p[0] + share * (q[0] - p[0]), p[1] + share * (q[1] - p[1])))
            kept += [a, b] if here >= 0 else []
    return kept


def _vertices(ring: Sequence[Point]) -> Floats:
    """The ring as (lon, lat) rows."""
    check_type(ring, Sequence, "Give the shell as a list of points, and holes as a list of those.")
    for point in ring:
        check_point(point)
    if len(set(ring)) < 3:
        raise InputError("a ring has fewer than three corners", remedy="Give three or more.")
    return np.array([(point.lon, point.lat) for point in ring], dtype=np.float64)
