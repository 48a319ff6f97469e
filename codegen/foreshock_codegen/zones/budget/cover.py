"""Cover one zone with patches: within a budget, or as exactly as integers allow."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from foreshock_codegen.zones.budget.carving import Carving, Move, Node, best_move
from foreshock_codegen.zones.budget.grid import UNITS_PER_DEGREE, Grid, lon_scale, pieces
from foreshock_codegen.zones.budget.patch import Outline, Patch
from foreshock_codegen.zones.plane import WGS84, area_m2

_CELLS_PER_MARGIN = 24
"""Rounding to the grid should take only a small part of the margin round a zone."""
_LEAST_MARGIN_UNITS = 5
"""Rounding alone takes about this much on the finest grid."""
_CORNERS_PER_PATCH = (96, 32, 12)
"""If patches run out of tests, the next attempt gives each less to do."""
_CORNERS_PER_TILE = 3
_MOST_TILES_ACROSS = 12
_MOST_PATCHES = 4096
_OUTLINE_VERTICES = 40
# Two units of tolerance, one and a half of rounding, along both axes.
_OUTLINE_REACH_M = 3.5 * math.sqrt(2) * math.radians(WGS84.a**2 / WGS84.b) / UNITS_PER_DEGREE


@dataclass(frozen=True)
class Cover:
    patches: tuple[Patch | Outline, ...]
    shape: BaseGeometry
    """In degrees. It holds all that the patches accept, but for the few centimetres of outlines."""
    excess: float
    """A bound on the area that is wrongly accepted, as a share of the zone's."""


def cover_within(inner: BaseGeometry, outer: BaseGeometry, budget: float) -> Cover | None:
    """None if the zone, which lies between the two shapes, is too small or too thin."""
    if outer.is_empty:
        return Cover((), outer, 0.0)
    if inner.area == 0:
        return None
    squeezed = _squeezed(inner)
    margin = budget * squeezed.area / squeezed.length
    if margin * UNITS_PER_DEGREE < _LEAST_MARGIN_UNITS:
        return None
    for most_corners in _CORNERS_PER_PATCH:
        carvings = []
        for carving in _carvings(outer, margin, most_corners):
            carvings.append(carving)
            if len(carvings) > _MOST_PATCHES:
                return None
        if cover := _carve(carvings, area_m2(inner), budget):
            return cover
        if not any(carving.is_full for carving in carvings):
            break
    return None


def cover_exactly(inner: BaseGeometry, outer: BaseGeometry) -> Cover:
    if outer.is_empty:
        return Cover((), outer, 0.0)
    outlines = tuple(map(_outline, pieces(outer, _is_small)))
    rim_m2 = _OUTLINE_REACH_M * (
        math.radians(WGS84.a**2 / WGS84.b) * outer.length + 4 * _OUTLINE_REACH_M * len(outlines)
    )
    true_m2 = area_m2(inner)
    return Cover(outlines, outer, (area_m2(outer) + rim_m2) / true_m2 - 1 if true_m2 else math.inf)


def _carvings(shape: BaseGeometry, margin: float, most_corners: int) -> Iterator[Carving]:
    """`margin` is the mean gap that the budget allows round the zone, in degrees of latitude."""

    def corners(piece: BaseGeometry) -> int:
        outline = _squeezed(piece).simplify(2 * margin)
        return int(shapely.get_num_coordinates(outline))

    def fits(piece: BaseGeometry) -> bool:
        grid = Grid.around(piece)
        axes = ((grid.lon, lon_scale(piece)), (grid.lat, 1.0))
        cell = max(axis.cell_degrees * scale if axis.shift else 0 for axis, scale in axes)
        if cell * _CELLS_PER_MARGIN > margin and piece.area > 0:
            return False
        return _is_speck(piece) or (cell <= margin and corners(piece) <= most_corners)

    for piece in pieces(shape, fits):
        yield Carving(piece, min(corners(piece) / _CORNERS_PER_TILE + 1, _MOST_TILES_ACROSS))


def _carve(carvings: list[Carving], true_m2: float, budget: float) -> Cover | None:
    """Make the best move of any patch, again and again, until the excess is within the budget."""
    moves = _Moves(carvings)
    goal_m2 = true_m2 * (1 + 0.98 * budget)
    while True:
        reached = moves.make_until(goal_m2)
        shape = shapely.union_all([carving.reach() for carving in carvings])
        excess = max(area_m2(shape) / true_m2 - 1, 0.0)
        if excess <= budget:
            return Cover(tuple(carving.patch() for carving in carvings), shape, excess)
        if not reached:
            return None
        goal_m2 = moves.accepted_m2 - true_m2 * (excess - 0.98 * budget)


class _Moves:
    """The best move for every leaf of some carvings, by the area that it saves."""

    def __init__(self, carvings: list[Carving]) -> None:
        self.accepted_m2 = 0.0
        self._heap: list[tuple[float, int, Carving, Move]] = []
        self._order = count()
        for carving in carvings:
            for tile in carving.tiles:
                self._add(carving, tile)

    def make_until(self, goal_m2: float) -> bool:
        while self._heap and self.accepted_m2 > goal_m2:
            *_, carving, move = heapq.heappop(self._heap)
            before_m2 = move.leaf.area * carving.cell_m2(move.leaf)
            if leaves := carving.make(move):
                self.accepted_m2 -= before_m2
            for leaf in leaves:
                self._add(carving, leaf)
        return self.accepted_m2 <= goal_m2

    def _add(self, carving: Carving, leaf: Node) -> None:
        cell_m2 = carving.cell_m2(leaf)
        self.accepted_m2 += leaf.area * cell_m2
        if move := best_move(leaf):
            heapq.heappush(self._heap, (-move.gain * cell_m2, next(self._order), carving, move))


def _squeezed(shape: BaseGeometry) -> BaseGeometry:
    """With longitudes scaled so that both axes measure about alike."""
    scale = max(math.cos(math.radians(shape.centroid.y)), 1e-9)
    return shapely.transform(shape, lambda points: points * (scale, 1))


def _is_speck(piece: BaseGeometry) -> bool:
    west, south, east, north = piece.bounds
    return bool(max((east - west) * lon_scale(piece), north - south) * UNITS_PER_DEGREE < 16)


def _is_small(piece: BaseGeometry) -> bool:
    return int(shapely.get_num_coordinates(piece)) <= _OUTLINE_VERTICES or _is_speck(piece)


def _outline(piece: BaseGeometry) -> Outline:
    rings = []
    for part in shapely.get_parts(shapely.get_parts(piece)):
        if isinstance(part, shapely.Polygon):
            rings += [shapely.get_coordinates(ring) for ring in shapely.get_rings(part)]
        else:
            # A line or a point, walked there and back, has edges and no inside.
            points = shapely.get_coordinates(part)
            rings.append(np.vstack([points, points[::-1]]))
    units = (np.rint(ring * UNITS_PER_DEGREE).astype(int).tolist() for ring in rings if len(ring))
    return Outline(Grid.around(piece), tuple(tuple((y, x) for x, y in ring) for ring in units))
