"""Choose the root grid, and which cells to split, within an allowance of bytes."""

import math
from dataclasses import dataclass

import numpy as np

from foreshock_codegen.zones.exact.assembler import Assembler
from foreshock_codegen.zones.exact.layout import (
    MAX_DEPTH,
    NODE,
    SIDE,
    Bools,
    ExactPlan,
    Ints,
    pack_sets,
)
from foreshock_codegen.zones.exact.leaves import Leaves
from foreshock_codegen.zones.exact.raster import CHILDREN, Level, Raster
from foreshock_codegen.zones.normal import Normal

HOST_ALLOWANCE = 7_500_000
SMALL_ALLOWANCE = 16_000
"""For targets whose tables are parsed at every start, or that have little memory."""

# A simple model gains nothing from a large table, so it is given less than it is allowed.
_BYTES_FOR_ANY_MODEL, _BYTES_PER_EDGE, _BYTES_PER_DISC = 4_000, 1_000, 250_000
_LEAST_BYTES_PER_PIECE = 16
_PILOT_SHRINK = 32
_ROOT_SHARE = 0.3
_MOST_ROOT_SIDE = 4096
_BORDER = 1e-6
"""Degrees between the outermost leaf and the rim of the root grid."""
_CROWDED = 12
"""A cell with more edges and links than this is split first, and to any depth."""
_SPARSE_DEPTH = 3
"""Each level leaves a quarter as many points to the programs, so more levels gain little."""
_BYTES_PER_LINK = 28


@dataclass(frozen=True)
class _Grid:
    west: float
    south: float
    side: float
    columns: int
    rows: int


def plan_exact(normal: Normal, allowance: int = HOST_ALLOWANCE) -> ExactPlan:
    """Tables of at most `allowance` bytes, or else the least that the model works well in.

    The allowance changes the speed, and never an answer.
    """
    leaves = Leaves(normal)
    edges = len(leaves.edges)
    useful = _BYTES_FOR_ANY_MODEL + _BYTES_PER_EDGE * edges + _BYTES_PER_DISC * len(leaves.discs)
    least = _LEAST_BYTES_PER_PIECE * (edges + len(leaves) + 1)
    room = max(min(allowance - leaves.vertices.nbytes, useful), least)
    pilot_room = max(room // _PILOT_SHRINK, least)
    if room > 8 * pilot_room:
        # Overlapping zones need far more code than estimated; a small plan shows that cheaply.
        pilot_size = _plan(normal, leaves, pilot_room).size - leaves.vertices.nbytes
        room = max(min(room, room * pilot_room // pilot_size), pilot_room)
    plan = _plan(normal, leaves, room)
    # The size of the code is only estimated beforehand.
    while plan.size > allowance and room > least:
        room = max(int(room * 0.9 * allowance / plan.size), least)
        plan = _plan(normal, leaves, room)
    return plan


def _plan(normal: Normal, leaves: Leaves, room: int) -> ExactPlan:
    """`room` is the bytes to aim for, not counting the vertices."""
    raster = Raster(leaves)
    grid = _choose_grid(leaves, int(room * _ROOT_SHARE / 4))
    origin = [grid.west, grid.south, 1 / grid.side]
    assembler = Assembler(normal, leaves, raster.insides, origin)
    root, places = _root_level(raster, grid)
    root_words = -(-(len(places) + 1) // CHILDREN) * CHILDREN
    tree = _Tree(raster, assembler, root_words, limit=leaves.vertices.nbytes + room)
    root_entries = np.full(root_words, assembler.entry(inside=0))
    root_entries[places] = tree.entries(root)

    timed = bool(any(term.when for term in normal.terms))
    kinds = {"area": leaves.area_count, "disc": len(leaves.discs), "time": timed}
    return ExactPlan(
        labels=normal.labels,
        model_hash=normal.model_hash,
        timed=timed,
        west=grid.west,
        south=grid.south,
        scale=1 / grid.side,
        columns=grid.columns,
        rows=grid.rows,
        cells=np.concatenate([root_entries, *tree.nodes]).astype(np.int32),
        sets=pack_sets(list(assembler.sets)),
        code=np.array(assembler.code, np.int32),
        reals=np.array(assembler.reals, np.float64),
        uses=frozenset(kind for kind, used in kinds.items() if used),
        menus=tuple(assembler.menus),
        worst_case_steps=len(tree.nodes) + assembler.longest_program,
    )


def _choose_grid(leaves: Leaves, cell_count: int) -> _Grid:
    west, south, east, north = leaves.bounds()
    width, height = east - west + 2 * _BORDER, north - south + 2 * _BORDER
    longest = min(cell_count, _MOST_ROOT_SIDE - 1)
    side = max(math.sqrt(width * height / cell_count), max(width, height) / longest)
    columns, rows = math.ceil(width / side), math.ceil(height / side)
    return _Grid(west - _BORDER, south - _BORDER, side, columns, rows)


def _root_level(raster: Raster, grid: _Grid) -> tuple[Level, Ints]:
    """The grid's cells, found by splitting one that covers them all, and each one's place."""
    span = 1
    while span < max(grid.columns, grid.rows):
        span *= SIDE
    level = raster.whole(grid.west, grid.south, span * grid.side)
    column = row = np.zeros(1, np.int64)
    while span > 1:
        span //= SIDE
        down, across = np.divmod(np.arange(CHILDREN), SIDE)
        column = (column[:, None] + span * across).ravel()
        row = (row[:, None] + span * down).ravel()
        wanted = (column < grid.columns) & (row < grid.rows)
        level, column, row = raster.split(level).select(wanted), column[wanted], row[wanted]
    return level, row * grid.columns + column


class _Tree:
    """The nodes below the root grid."""

    def __init__(self, raster: Raster, assembler: Assembler, root_words: int, limit: int) -> None:
        self._raster = raster
        self._assembler = assembler
        self._limit = limit
        self._stored_words = self._planned_words = root_words
        self.nodes: list[Ints] = []

    def entries(self, level: Level, depth: int = 0) -> Ints:
        chosen = self._choose(level, depth)
        entries = np.zeros(len(level), np.int64)
        entries[~chosen] = self._assembler.entries(level.select(~chosen))
        if chosen.any():
            self._planned_words += CHILDREN * int(chosen.sum())
            children = self.entries(self._raster.split(level.select(chosen)), depth + 1)
            entries[chosen] = self._store(children.reshape(-1, CHILDREN))
        return entries

    def _choose(self, level: Level, depth: int) -> Bools:
        """The busiest cells, as many as there is room to split."""
        links, edges = level.link_counts(), level.edge_counts()
        load = links + edges
        # Cells along one edge share their code, so only a leaf's first link to an edge costs any.
        distinct = len(np.unique(level.edge)) + len(np.unique(level.link_leaf))
        code = _BYTES_PER_LINK * min(int(links.sum()), 3 * distinct) + 4 * int(edges.sum())
        room = self._limit - self._assembler.size - 4 * self._planned_words - code
        order = np.argsort(-load, kind="stable")[: np.count_nonzero(links)]
        cost = np.cumsum(
            4 * CHILDREN + _BYTES_PER_LINK * np.minimum(edges - links, 5).clip(0)[order]
        )
        # Where many boundaries meet or coincide, no split would part them.
        crowded = (load > _CROWDED) & ((edges > 3 * links) | (depth <= _SPARSE_DEPTH))
        worthwhile = crowded | (depth < _SPARSE_DEPTH)
        chosen = np.zeros(len(level), np.bool_)
        # Some room is kept for the crowded cells of the next level.
        chosen[order[cost <= 0.85 * room]] = depth < MAX_DEPTH
        return chosen & worthwhile

    def _store(self, nodes: Ints) -> Ints:
        """The entry for each node. One whose children all agree isn't stored."""
        entries = nodes[:, 0].copy()
        mixed = (nodes != nodes[:, :1]).any(axis=1) | (entries % 4 == NODE)
        distinct, which = np.unique(nodes[mixed], axis=0, return_inverse=True)
        entries[mixed] = 4 * (self._stored_words + CHILDREN * which.ravel()) + NODE
        self._stored_words += distinct.size
        self.nodes.append(distinct.ravel())
        return entries
