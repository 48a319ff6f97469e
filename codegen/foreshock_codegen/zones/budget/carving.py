"""Carve a patch out of its box, a test at a time. It holds its piece of zone at every stage."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from foreshock_codegen.zones.budget import cuts
from foreshock_codegen.zones.budget.cuts import HalfPlane
from foreshock_codegen.zones.budget.grid import SLACK, UNITS_PER_DEGREE, Axis, Grid, clip
from foreshock_codegen.zones.budget.patch import (
    FIRST_TEST,
    INSIDE,
    MAX_TESTS,
    OUTSIDE,
    Patch,
    Test,
)
from foreshock_codegen.zones.plane import WGS84, WORLD, Floats

# A position that is inside meets every trim of its leaf, so few make a quick router.
_MOST_TRIMS = 3
_SPLIT_YIELD = 0.2
"""The share of a leaf's waste that each test of a split, and of the trims after it, removes."""
_METRES_PER_DEGREE = math.radians(WGS84.a)
# Waste this close to the piece is beyond the reach of a test.
_LEAST_WASTE_CELLS = 2 * SLACK


@dataclass(eq=False)
class Node:
    """A convex region. As a leaf, it accepts the cells that all its trims keep."""

    region: Floats
    piece: BaseGeometry
    """Every point of the zone whose cell may be in the region."""
    trims: list[HalfPlane] = field(default_factory=list)
    split: "tuple[HalfPlane, Node, Node] | None" = None

    def __post_init__(self) -> None:
        self.kept = self.region
        self.is_void = self.piece.is_empty
        self.area = 0.0 if self.is_void else cuts.area(self.region)
        self._needed = self.piece.area

    @property
    def waste(self) -> float:
        return max(self.area - self._needed, 0.0)

    def leaves(self) -> Iterator["Node"]:
        if self.split:
            yield from self.split[1].leaves()
            yield from self.split[2].leaves()
        elif not self.is_void:
            yield self


@dataclass(frozen=True)
class Move:
    """The best thing to do with a leaf: a trim, or a split if there is none."""

    leaf: Node
    trim: HalfPlane | None
    gain: float
    """In cells, for each test that it takes."""


class Carving:
    def __init__(self, piece: BaseGeometry, tiles_across: float) -> None:
        self.grid = grid = Grid.around(piece)
        longest = max(grid.lon.last, grid.lat.last)
        self._tile_shift = int(longest / tiles_across).bit_length()
        cells = grid.to_cells(piece)
        self.tiles = [
            _tile(cells, west, south, east, north)
            for south, north in self._spans(grid.lat)
            for west, east in self._spans(grid.lon)
        ]
        self._test_count = 0

    @property
    def is_full(self) -> bool:
        return self._test_count == MAX_TESTS

    def _spans(self, axis: Axis) -> list[tuple[float, float]]:
        side = 1 << self._tile_shift
        starts = range(0, axis.last + 1, side)
        return [(start - 0.5, min(start + side, axis.last + 1) - 0.5) for start in starts]

    def cell_m2(self, leaf: Node) -> float:
        """Roughly. It steers the carving; the bound on the excess comes from `reach`."""
        lat, lon = self.grid.lat, self.grid.lon
        degrees = lat.origin / UNITS_PER_DEGREE + leaf.region[:, 1].mean() * lat.cell_degrees
        flat = lat.cell_degrees * lon.cell_degrees * _METRES_PER_DEGREE**2
        return flat * abs(math.cos(math.radians(degrees)))

    def make(self, move: Move) -> list[Node]:
        """The leaves that take the place of the move's. None do if the patch is full."""
        leaf = move.leaf
        if self.is_full:
            return []
        self._test_count += 1
        if move.trim:
            leaf.trims.append(move.trim)
            leaf.kept = move.trim.cut(leaf.kept)
            leaf.area = cuts.area(leaf.kept)
            return [leaf]
        line = cuts.best_split(leaf.kept, leaf.piece, leaf.waste)
        below, rest = (
            Node(side.cut(leaf.region), side.share_of(leaf.piece)) for side in (line, line.opposite)
        )
        if min(len(below.region), len(rest.region)) < 3:
            self._test_count -= 1
            return []
        self._test_count -= len(leaf.trims)
        leaf.split = (line, below, rest)
        return [below, rest]

    def reach(self) -> BaseGeometry:
        """A shape in degrees that holds every position that the patch accepts."""
        kept = [leaf.kept for tile in self.tiles for leaf in tile.leaves() if len(leaf.kept) > 2]
        hulls = shapely.convex_hull([shapely.LineString(ring) for ring in kept])
        grown = shapely.buffer(hulls, SLACK * math.sqrt(2), cap_style="square", join_style="mitre")
        return shapely.make_valid(self.grid.to_degrees(shapely.union_all(grown))) & WORLD

    def patch(self) -> Patch:
        # Tests are gathered last first, so that each is made after those that it leads to.
        tests: list[Test] = []

        def add(plane: HalfPlane, below: int, rest: int) -> int:
            tests.append(Test(plane.x_weight, plane.y_weight, plane.limit, below, rest))
            return FIRST_TEST + self._test_count - len(tests)

        def link(node: Node) -> int:
            if node.split:
                line, below, rest = node.split
                return add(line, link(below), link(rest))
            following = OUTSIDE if node.is_void else INSIDE
            for trim in reversed(node.trims):
                following = add(trim, following, OUTSIDE)
            return following

        tiles = tuple(link(tile) for tile in self.tiles)
        return Patch(self.grid, self._tile_shift, tiles, tuple(reversed(tests)))


def best_move(leaf: Node) -> Move | None:
    if len(leaf.kept) < 3 or leaf.waste <= _LEAST_WASTE_CELLS * math.sqrt(leaf.area):
        return None
    split = Move(leaf, None, leaf.waste * _SPLIT_YIELD)
    if len(leaf.trims) == _MOST_TRIMS:
        return split
    # GEOS winds a hull clockwise.
    trim = cuts.best_trim(leaf.kept, shapely.get_coordinates(leaf.piece.convex_hull)[::-1])
    gain = leaf.area - cuts.area(trim.cut(leaf.kept))
    return Move(leaf, trim, gain) if gain >= split.gain else split


def _tile(cells: BaseGeometry, west: float, south: float, east: float, north: float) -> Node:
    window = shapely.box(west - SLACK, south - SLACK, east + SLACK, north + SLACK)
    corners = np.array([(west, south), (east, south), (east, north), (west, north)])
    return Node(corners, clip(cells, window))
