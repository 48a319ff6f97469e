"""A patch: one small polygon on its own integer grid, checked to hold a piece of a zone."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from foreshock_codegen.zones.plane import WORLD, Floats, rings

UNITS_PER_DEGREE = 10_000_000

# With 15 bits a coordinate, the cross product of two differences fits an int32.
_LAST_CELL = 2**15 - 1
# A position is rounded to units, then down to its cell: under two cells along each axis.
_CLEARANCE_CELLS = 2 * math.sqrt(2)
# The clearance, and room to round the patch's own vertices.
_GROWTH_CELLS = 4
_MITRE_LIMIT = 2
_BORDER_CELLS = 3 * _GROWTH_CELLS


@dataclass(frozen=True)
class Axis:
    """The cell of a coordinate in units is `(coordinate - origin) >> shift`."""

    origin: int
    shift: int

    @classmethod
    def spanning(cls, low_degrees: float, high_degrees: float) -> "Axis":
        """The finest axis with room for the range and a border."""
        low = math.floor(low_degrees * UNITS_PER_DEGREE)
        span = math.ceil(high_degrees * UNITS_PER_DEGREE) - low
        shift = (span // (_LAST_CELL - 2 * _BORDER_CELLS)).bit_length()
        return cls(low - (_BORDER_CELLS << shift), shift)

    @property
    def cell_degrees(self) -> float:
        return (1 << self.shift) / UNITS_PER_DEGREE

    def start_of(self, cell: int) -> int:
        return self.origin + (cell << self.shift)


@dataclass(frozen=True)
class Grid:
    lon: Axis
    lat: Axis

    @classmethod
    def around(cls, shape: BaseGeometry) -> "Grid":
        west, south, east, north = shape.bounds
        return cls(Axis.spanning(west, east), Axis.spanning(south, north))

    def to_cells(self, shape: BaseGeometry) -> BaseGeometry:
        origin, cell = self._placement()
        return shapely.transform(shape, lambda points: (points - origin) / cell)

    def to_degrees(self, shape: BaseGeometry) -> BaseGeometry:
        origin, cell = self._placement()
        return shapely.transform(shape, lambda points: points * cell + origin)

    def _placement(self) -> tuple[Floats, Floats]:
        origin = np.array([self.lon.origin, self.lat.origin]) / UNITS_PER_DEGREE
        return origin, np.array([self.lon.cell_degrees, self.lat.cell_degrees])


@dataclass(frozen=True)
class Patch:
    grid: Grid
    shape: BaseGeometry
    """Valid polygons whose vertices are whole cells."""

    @classmethod
    def around(cls, shape: BaseGeometry) -> "Patch":
        """Round `shape`, which is in degrees, outward onto a grid."""
        grid = Grid.around(shape)
        grown = grow(grid.to_cells(shape), _GROWTH_CELLS)
        return cls(grid, shapely.normalize(shapely.set_precision(grown, 1)))

    def holds(self, piece: BaseGeometry) -> bool:
        """Whether the router accepts every point of `piece`, however a position is rounded."""
        cells = self.grid.to_cells(piece)
        edge = self.shape.boundary
        shapely.prepare(edge)
        return self.shape.covers(cells) and not shapely.dwithin(edge, cells, _CLEARANCE_CELLS)

    def reach(self) -> BaseGeometry:
        """A shape in degrees that holds every position that the router accepts."""
        return shapely.make_valid(self.grid.to_degrees(grow(self.shape, _CLEARANCE_CELLS))) & WORLD

    def rings(self) -> list[list[tuple[int, int]]]:
        """Closed rings of (x, y)."""
        return [[(int(x), int(y)) for x, y in ring.tolist()] for ring in rings(self.shape)]

    @property
    def last_cell(self) -> tuple[int, int]:
        _, _, x, y = self.shape.bounds
        return int(x), int(y)


def grow(shape: BaseGeometry, distance: float) -> BaseGeometry:
    """Buffer with sharp corners, which cost fewer vertices than round ones."""
    return shape.buffer(distance, cap_style="square", join_style="mitre", mitre_limit=_MITRE_LIMIT)
