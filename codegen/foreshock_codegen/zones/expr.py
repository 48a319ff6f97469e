"""Sets of points and of times, in the few forms that the planners know."""

from dataclasses import dataclass
from functools import reduce

import shapely
from shapely.geometry.base import BaseGeometry

from foreshock_codegen.zones.disc import disc_around, disc_inside
from foreshock_codegen.zones.plane import NOTHING, WORLD, polygons


@dataclass(frozen=True, eq=False)
class Area:
    """A valid (Multi)Polygon within ±180 and ±90. Inside means `shapely.intersects_xy`.

    A part may be only one float wide: see `plane.aliases`.
    """

    shape: BaseGeometry


@dataclass(frozen=True)
class Disc:
    """Geodesic distance <= `radius_m`, or < if it is not `closed`."""

    lat: float
    lon: float
    radius_m: float
    closed: bool = True


@dataclass(frozen=True)
class And:
    """With no parts, everywhere."""

    parts: tuple["Expr", ...]


@dataclass(frozen=True)
class Or:
    """With no parts, nowhere."""

    parts: tuple["Expr", ...]


@dataclass(frozen=True)
class Not:
    part: "Expr"


Expr = Area | Disc | And | Or | Not

EVERYWHERE = And(())


@dataclass(frozen=True, order=True)
class TimeTest:
    """In whole Unix seconds. With a period, 0 <= start < period and end - start <= period."""

    start: int
    end: int
    period: int = 0
    negated: bool = False

    def holds(self, time: int) -> bool:
        since = (time - self.start) % self.period if self.period else time - self.start
        return (0 <= since < self.end - self.start) != self.negated


@dataclass(frozen=True)
class Bracket:
    """Two shapes in the plane with a set between them: inner ⊆ set ⊆ outer.

    Shapes are closed, so under a `Not` the rim of `inner` may lie outside the set.
    """

    inner: BaseGeometry
    outer: BaseGeometry


def bracket(expr: Expr, precision: float) -> Bracket:
    """The gap between the two shapes is about `precision` times the radius of each disc."""
    match expr:
        case Area(shape):
            return Bracket(shape, shape)
        case Disc(lat, lon, radius_m):
            disc = (lat, lon, radius_m, precision)
            return Bracket(disc_inside(*disc), disc_around(*disc))
        case Not(part):
            other = bracket(part, precision)
            return Bracket(_complement(other.outer), _complement(other.inner))
        case And(parts) | Or(parts):
            join = _intersection if isinstance(expr, And) else _union
            each = [bracket(part, precision) for part in parts]
            return Bracket(join([one.inner for one in each]), join([one.outer for one in each]))


def _complement(shape: BaseGeometry) -> BaseGeometry:
    return WORLD - shapely.MultiPolygon(polygons(shape))


def _intersection(shapes: list[BaseGeometry]) -> BaseGeometry:
    return reduce(BaseGeometry.intersection, shapes) if shapes else WORLD


def _union(shapes: list[BaseGeometry]) -> BaseGeometry:
    if len(shapes) > 1:
        return shapely.union_all(shapes)
    return shapes[0] if shapes else NOTHING
