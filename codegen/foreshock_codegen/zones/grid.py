"""Regular grids in longitude and latitude, with or without overlap."""

import math
import string
from fractions import Fraction
from itertools import pairwise, product

import shapely
from shapely.geometry.base import BaseGeometry

from foreshock_codegen.errors import InputError
from foreshock_codegen.zones.model import Many, Result, Within
from foreshock_codegen.zones.plane import NOTHING, merged
from foreshock_codegen.zones.points import check_type, is_finite
from foreshock_codegen.zones.shapes import Shape, split_box

MAX_CELLS = 65_535

_LAST_BEFORE_180 = math.nextafter(180, 0)


class Cell(Shape):
    """Holds its south and west edges only. The North Pole is in the top row, and 180° is -180°."""

    def __init__(self, south: Fraction, west: Fraction, north: Fraction, east: Fraction) -> None:
        start = (west + 180) % 360 - 180
        end = start + (east - west)
        if end - start >= 360:
            spans = [(-180.0, 180.0)]
        elif end > 180:
            spans = [(float(start), 180.0), (-180.0, _before(end - 360))]
        else:
            spans = [(float(start), _before(_LAST_BEFORE_180 if end == 180 else end))]
        bottom, top = max(float(south), -90.0), 90.0 if north >= 90 else _before(north)
        super().__init__(merged([shapely.box(left, bottom, right, top) for left, right in spans]))

    def _aliases(self) -> BaseGeometry:
        west, south, east, north = self.geometry.bounds
        lacks_180 = west == -180 and east < 180
        return shapely.box(_LAST_BEFORE_180, south, 180, north) if lacks_180 else NOTHING


class Grid(Many):
    """Labels each cell of a box. Rows count north from 0, and columns east.

    `cell_deg` is one size, or height and width. `overlap_deg` grows each cell on every side.
    `label` may use {row}, {column}, and the {south} and {west} of the cell before it grew.
    """

    def __init__(
        self,
        south: float,
        west: float,
        north: float,
        east: float,
        cell_deg: float | tuple[float, float],
        overlap_deg: float = 0.0,
        label: str = "r{row}c{column}",
    ) -> None:
        super().__init__()
        split_box(south, west, north, east)
        height, width = _sizes(cell_deg, overlap_deg)
        lats = _edges(_exact(south), _exact(north), height)
        lons = _edges(_exact(west), _exact(east) + 360 * (east < west), width)
        _check_count((len(lats) - 1) * (len(lons) - 1))
        grown = _exact(overlap_deg)
        self._cells: dict[tuple[int, int], Cell] = {}
        rows, columns = enumerate(pairwise(lats)), enumerate(pairwise(lons))
        for (row, (low, high)), (column, (left, right)) in product(rows, columns):
            cell = Cell(low - grown, left - grown, high + grown, right + grown)
            corner = {"south": _plain(low), "west": _plain((left + 180) % 360 - 180)}
            self._cells[row, column] = cell
            self.branch(Within(cell, Result(_filled(label, row=row, column=column, **corner))))

    def cell(self, row: int, column: int) -> Cell:
        """One cell, as a region."""
        if (row, column) not in self._cells:
            remedy = f"Use (0, 0) to {max(self._cells)}."
            raise InputError(f"the grid has no cell ({row}, {column})", remedy=remedy)
        return self._cells[row, column]


def _before(edge: Fraction | float) -> float:
    return math.nextafter(float(edge), -math.inf)


def _exact(degrees: float) -> Fraction:
    """The decimal that the user wrote, so that three cells of 0.1 end at 0.3."""
    return Fraction(str(float(degrees)))


def _plain(degrees: Fraction) -> float:
    return int(degrees) if degrees.denominator == 1 else float(degrees)


def _sizes(cell_deg: float | tuple[float, float], overlap_deg: float) -> list[Fraction]:
    sizes = cell_deg if isinstance(cell_deg, tuple | list) else (cell_deg, cell_deg)
    if len(sizes) != 2 or not all(is_finite(size) and size >= 1e-7 for size in sizes):
        remedy = "Give degrees, at least 1e-7: one number, or height and width."
        raise InputError(f"{cell_deg!r} is no size for a cell", remedy=remedy)
    if not is_finite(overlap_deg) or overlap_deg < 0:
        raise InputError(f"{overlap_deg!r} is no overlap", remedy="Give degrees, zero or more.")
    return [_exact(size) for size in sizes]


def _edges(first: Fraction, last: Fraction, size: Fraction) -> list[Fraction]:
    """The last cell is cut short to fit. A size such as 1/3 leaves no sliver after it."""
    count = math.ceil((last - first) / size - Fraction(1, 10**9))
    _check_count(count)
    return [*(first + index * size for index in range(count)), last]


def _check_count(cells: int) -> None:
    if not 0 < cells <= MAX_CELLS:
        raise InputError(
            f"a grid must have from 1 to {MAX_CELLS:,} cells",
            remedy="Change the box, or the size of the cells.",
        )


def _filled(pattern: str, **fields: float) -> str:
    remedy = "Use text with {row}, {column}, {south} or {west}."
    check_type(pattern, str, remedy)
    try:
        if all(name in (None, *fields) for _, name, _, _ in string.Formatter().parse(pattern)):
            return pattern.format(**fields)
    except (ValueError, LookupError):
        pass
    raise InputError(f"{pattern!r} is no pattern for labels", remedy=remedy)
