"""The integer grid that a patch lays over its piece of a zone."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from foreshock_codegen.zones.plane import Floats

UNITS_PER_DEGREE = 10_000_000

SLACK = 1.5
"""A position's cell is less than this from `to_cells` of it, along each axis: under one unit for
rounding it to an integer, and half a cell from there to the middle of the cell."""

_LAST_CELL = 2**15 - 1
_BORDER_UNITS = 2


@dataclass(frozen=True)
class Axis:
    """The cell of a coordinate in units is `(coordinate - origin) >> shift`, from 0 to `last`."""

    origin: int
    shift: int
    last: int

    @classmethod
    def spanning(cls, low_degrees: float, high_degrees: float) -> "Axis":
        """The finest axis that holds the range, however its ends are rounded."""
        low = math.floor(low_degrees * UNITS_PER_DEGREE) - _BORDER_UNITS
        span = math.ceil(high_degrees * UNITS_PER_DEGREE) + _BORDER_UNITS - low
        shift = (span // _LAST_CELL).bit_length()
        return cls(low, shift, span >> shift)

    @property
    def cell_degrees(self) -> float:
        return (1 << self.shift) / UNITS_PER_DEGREE

    @property
    def end(self) -> int:
        """The first coordinate beyond the last cell."""
        return self.origin + ((self.last + 1) << self.shift)


@dataclass(frozen=True)
class Grid:
    lon: Axis
    lat: Axis

    @classmethod
    def around(cls, shape: BaseGeometry) -> "Grid":
        west, south, east, north = shape.bounds
        return cls(Axis.spanning(west, east), Axis.spanning(south, north))

    def to_cells(self, shape: BaseGeometry) -> BaseGeometry:
        """The middle of a cell has whole coordinates."""
        origin, cell = self._placement()
        return shapely.transform(shape, lambda points: (points - origin) / cell - 0.5)

    def to_degrees(self, shape: BaseGeometry) -> BaseGeometry:
        origin, cell = self._placement()
        return shapely.transform(shape, lambda points: (points + 0.5) * cell + origin)

    def _placement(self) -> tuple[Floats, Floats]:
        origin = np.array([self.lon.origin, self.lat.origin]) / UNITS_PER_DEGREE
        return origin, np.array([self.lon.cell_degrees, self.lat.cell_degrees])


def lon_scale(shape: BaseGeometry) -> float:
    """The most that a degree of longitude measures on `shape`, in degrees of latitude."""
    _, south, _, north = shape.bounds
    return max(math.cos(math.radians(max(south, -north, 0))), 1e-9)


def clip(shape: BaseGeometry, window: BaseGeometry) -> BaseGeometry:
    """The intersection, also of a shape that has lines or points beside its polygons."""
    if not isinstance(shape, shapely.GeometryCollection):
        return shape & window
    parts = shapely.intersection(shapely.get_parts(shape), window)
    return shapely.GeometryCollection(list(shapely.get_parts(parts[~shapely.is_empty(parts)])))


def pieces(shape: BaseGeometry, fits: Callable[[BaseGeometry], bool]) -> Iterator[BaseGeometry]:
    """Halve `shape` across its longer side until each piece fits. Both halves keep the cut."""
    waiting = [shape]
    while waiting:
        piece = waiting.pop()
        if piece.is_empty:
            continue
        if fits(piece):
            yield piece
            continue
        west, south, east, north = piece.bounds
        sides: list[tuple[float, float, float, float]]
        if (east - west) * lon_scale(piece) > north - south:
            middle = (west + east) / 2
            sides = [(-181, -91, middle, 91), (middle, -91, 181, 91)]
        else:
            middle = (south + north) / 2
            sides = [(-181, -91, 181, middle), (-181, middle, 181, 91)]
        waiting += [clip(piece, shapely.box(*side)) for side in sides]
