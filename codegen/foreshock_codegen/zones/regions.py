"""Places on the WGS-84 ellipsoid. Every region includes its boundary."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from foreshock_codegen.errors import InputError
from foreshock_codegen.zones.disc import disc_around, disc_inside
from foreshock_codegen.zones.plane import WGS84, Floats, fill_ring, rings, with_aliases

KM = 1000.0
"""Distances are in metres: write `30 * KM`."""

_OUTLINE_PRECISION = 5e-4


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _check_distance(metres: float) -> None:
    if not _is_finite(metres) or metres < 0:
        raise InputError(f"{metres!r} is no distance", remedy="Give metres, zero or more.")


def check_type(value: object, expected: type, remedy: str) -> None:
    """Models are users' own Python, which no type checker has seen."""
    if not isinstance(value, expected):
        raise InputError(f"expected a {expected.__name__}, not {value!r}", remedy=remedy)


@dataclass(frozen=True)
class Point:
    """Degrees north and east."""

    lat: float
    lon: float

    def __post_init__(self) -> None:
        problem = f"({self.lat!r}, {self.lon!r}) is no position"
        if not (_is_finite(self.lat) and _is_finite(self.lon)):
            raise InputError(problem, remedy="Give latitude and longitude as finite numbers.")
        if abs(self.lon) <= 90 < abs(self.lat) <= 180:
            raise InputError(problem, remedy="The two look swapped: latitude comes first.")
        if abs(self.lat) > 90 or abs(self.lon) > 180:
            raise InputError(problem, remedy="Keep latitude within ±90 and longitude within ±180.")

    def distance_m(self, other: "Point") -> float:
        return float(WGS84.inv(self.lon, self.lat, other.lon, other.lat)[2])


def check_point(value: object) -> None:
    check_type(value, Point, "Write Point(latitude, longitude).")


@dataclass(frozen=True)
class Bracket:
    """Two shapes in the plane with a region between them: inner ⊆ region ⊆ outer."""

    inner: BaseGeometry
    outer: BaseGeometry


class Region(ABC):
    """A set of points. The interpreter needs `contains`, and the planner needs `bracket`."""

    @abstractmethod
    def contains(self, point: Point) -> bool: ...

    @abstractmethod
    def bracket(self, precision: float) -> Bracket:
        """The gap between the two shapes is about `precision` times the region's size."""

    @abstractmethod
    def definition(self) -> list[object]:
        """JSON that tells this region from any other, for the model's hash."""

    def outline(self) -> list[list[tuple[float, float]]]:
        """Closed (lat, lon) rings for drawing, holes included, cut at the antimeridian."""
        shape = self.bracket(_OUTLINE_PRECISION).outer
        return [[(lat, lon) for lon, lat in ring.tolist()] for ring in rings(shape)]


@dataclass(frozen=True)
class Circle(Region):
    """The points whose geodesic distance from `centre` is from `hole_m` to `radius_m`."""

    centre: Point
    radius_m: float
    hole_m: float = 0.0

    def __post_init__(self) -> None:
        check_point(self.centre)
        _check_distance(self.radius_m)
        _check_distance(self.hole_m)
        if self.hole_m > self.radius_m:
            raise InputError(
                f"no distance is at least {self.hole_m:g} m and at most {self.radius_m:g} m",
                remedy="Swap the two.",
            )

    def contains(self, point: Point) -> bool:
        return self.hole_m <= self.centre.distance_m(point) <= self.radius_m

    def bracket(self, precision: float) -> Bracket:
        lat, lon = self.centre.lat, self.centre.lon
        inner = disc_inside(lat, lon, self.radius_m, precision)
        outer = disc_around(lat, lon, self.radius_m, precision)
        if self.hole_m > 0:
            inner -= disc_around(lat, lon, self.hole_m, precision)
            outer -= disc_inside(lat, lon, self.hole_m, precision)
        return Bracket(inner, outer)

    def definition(self) -> list[object]:
        numbers = (self.centre.lat, self.centre.lon, self.radius_m, self.hole_m)
        return ["circle", *map(float, numbers)]


class Polygon(Region):
    """Edges are straight in longitude and latitude. Rings may be open, and wind either way."""

    def __init__(self, shell: Sequence[Point], holes: Sequence[Sequence[Point]] = ()) -> None:
        self._rings = [_vertices(ring) for ring in (shell, *holes)]
        shape = fill_ring(self._rings[0])
        for hole in self._rings[1:]:
            shape -= fill_ring(hole)
        if shape.is_empty:
            raise InputError(
                "the polygon encloses nothing",
                remedy="Give corners that are not in one line, and holes smaller than the shell.",
            )
        self._shape = with_aliases(shape)
        shapely.prepare(self._shape)

    def contains(self, point: Point) -> bool:
        return bool(shapely.intersects_xy(self._shape, point.lon, point.lat))

    def bracket(self, precision: float) -> Bracket:
        return Bracket(self._shape, self._shape)

    def definition(self) -> list[object]:
        return ["polygon", *(ring.tolist() for ring in self._rings)]


def _vertices(ring: Sequence[Point]) -> Floats:
    """The ring as open (lon, lat) rows."""
    check_type(ring, Sequence, "Give the shell as a list of points, and holes as a list of those.")
    for point in ring:
        check_point(point)
    if len(set(ring)) < 3:
        raise InputError("a ring has fewer than three corners", remedy="Give three or more.")
    corners = ring[:-1] if ring[0] == ring[-1] else ring
    return np.array([(point.lon, point.lat) for point in corners], dtype=np.float64)
