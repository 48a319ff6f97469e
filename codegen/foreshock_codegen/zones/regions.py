"""Sets of places and times, and how they combine: `&`, `|` and `~`."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from foreshock_codegen.cache import digest
from foreshock_codegen.errors import InputError
from foreshock_codegen.zones.expr import And, Disc, Expr, Not
from foreshock_codegen.zones.plane import WGS84
from foreshock_codegen.zones.points import Point, check_distance, check_point, check_type

Bounds = tuple[float, float, float, float]
"""West, south, east and north. Nothing is within bounds whose west is above their east."""

WHOLE_MAP: Bounds = (-180, -90, 180, 90)
MAX_DEPTH = 100

# Below the ellipsoid's least radius of curvature, so that no path turns through a wider angle.
_LEAST_RADIUS_M = 0.999 * WGS84.b**2 / WGS84.a


class Region(ABC):
    """A set of points, which may change with time. It never changes once it is made."""

    depth = 0
    uses_time = False

    @abstractmethod
    def contains(self, point: Point, time: int = 0) -> bool:
        """`time` is in whole Unix seconds."""

    @abstractmethod
    def definition(self) -> list[object]:
        """JSON that tells this region from any other."""

    @cached_property
    def digest(self) -> str:
        return digest([json.dumps(self.definition())])

    @cached_property
    def bounds(self) -> Bounds:
        """No point outside these is ever in the region."""
        return WHOLE_MAP

    def __and__(self, other: "Region") -> "Region":
        return AllOf(self, other)

    def __or__(self, other: "Region") -> "Region":
        return AnyOf(self, other)

    def __invert__(self) -> "Region":
        return self.part if isinstance(self, Outside) else Outside(self)

    def __bool__(self) -> bool:
        raise InputError(
            "Python's and, or and not don't combine regions", remedy="Write &, | and ~."
        )


def check_region(value: object) -> None:
    check_type(value, Region, "Use a region, such as a Circle, a Polygon or a Box.")


def common_bounds(regions: Iterable[Region]) -> Bounds:
    west, south, east, north = zip(WHOLE_MAP, *(each.bounds for each in regions), strict=True)
    return max(west), max(south), min(east), min(north)


class _Combination(Region):
    def __init__(self, *parts: Region) -> None:
        for part in parts:
            check_region(part)
        self.depth = max((part.depth + (not self._absorbs(part)) for part in parts), default=1)
        if self.depth > MAX_DEPTH:
            raise InputError(
                f"&, | and ~ alternate more than {MAX_DEPTH} levels deep",
                remedy="Group like with like, as in (a | b | c) & ~(d | e).",
            )
        self.uses_time = any(part.uses_time for part in parts)
        flat: list[Region] = []
        for part in parts:
            flat += part.parts if isinstance(part, _Combination) and self._absorbs(part) else [part]
        self.parts: tuple[Region, ...] = tuple(flat)

    def _absorbs(self, part: Region) -> bool:
        """A chain of one operator is a single level, however long it is."""
        return type(part) is type(self) and not isinstance(self, Outside)

    def definition(self) -> list[object]:
        return [type(self).__name__, *(part.digest for part in self.parts)]


class AllOf(_Combination):
    """`a & b`."""

    def contains(self, point: Point, time: int = 0) -> bool:
        return all(part.contains(point, time) for part in self.parts)

    @cached_property
    def bounds(self) -> Bounds:
        return common_bounds(self.parts)


class AnyOf(_Combination):
    """`a | b`."""

    def contains(self, point: Point, time: int = 0) -> bool:
        return any(part.contains(point, time) for part in self.parts)

    @cached_property
    def bounds(self) -> Bounds:
        nowhere = (180, 90, -180, -90)
        west, south, east, north = zip(nowhere, *(each.bounds for each in self.parts), strict=True)
        return min(west), min(south), max(east), max(north)


class Outside(_Combination):
    """`~a`: exactly the points that `a` lacks, so not its boundary."""

    def __init__(self, part: Region) -> None:
        super().__init__(part)
        self.part = part

    def contains(self, point: Point, time: int = 0) -> bool:
        return not self.part.contains(point, time)


class Place(Region):
    """A region that is made of no others, and is the same at all times."""

    @property
    @abstractmethod
    def expr(self) -> Expr: ...


@dataclass(frozen=True)
class Circle(Place):
    """The points whose geodesic distance from `centre` is from `hole_m` to `radius_m`."""

    centre: Point
    radius_m: float
    hole_m: float = 0.0

    def __post_init__(self) -> None:
        check_point(self.centre)
        check_distance(self.radius_m)
        check_distance(self.hole_m)
        if self.hole_m > self.radius_m:
            raise InputError(
                f"no distance is at least {self.hole_m:g} m and at most {self.radius_m:g} m",
                remedy="Swap the two.",
            )

    def contains(self, point: Point, time: int = 0) -> bool:
        return self.hole_m <= self.centre.distance_m(point) <= self.radius_m

    @property
    def expr(self) -> Expr:
        lat, lon = float(self.centre.lat), float(self.centre.lon)
        disc = Disc(lat, lon, float(self.radius_m))
        if self.hole_m == 0:
            return disc
        return And((disc, Not(Disc(lat, lon, float(self.hole_m), closed=False))))

    @cached_property
    def bounds(self) -> Bounds:
        lat, lon = self.centre.lat, self.centre.lon
        rise = math.degrees((self.radius_m + 1) / _LEAST_RADIUS_M)
        furthest = abs(lat) + rise
        run = rise / math.cos(math.radians(furthest)) if furthest < 90 else 360
        west, east = (lon - run, lon + run) if abs(lon) + run < 180 else (-180, 180)
        return west, lat - rise, east, lat + rise

    def definition(self) -> list[object]:
        numbers = (self.centre.lat, self.centre.lon, self.radius_m, self.hole_m)
        return ["circle", *map(float, numbers)]
