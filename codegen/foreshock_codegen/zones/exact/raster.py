"""Split cells, a whole level at a time, keeping track of the boundaries that each may touch."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from foreshock_codegen.zones.exact.geodesy import cell_reach_m
from foreshock_codegen.zones.exact.layout import SIDE, Bools, Floats, Ints
from foreshock_codegen.zones.exact.leaves import Leaves
from foreshock_codegen.zones.plane import WGS84

CHILDREN = SIDE * SIDE
PAD = 1e-11
"""Degrees by which a cell is grown: a hundred times what rounding can move a point or a cell."""
_STEPS = np.arange(SIDE) - (SIDE - 1) / 2
_ROW, _COLUMN = np.divmod(np.arange(CHILDREN), SIDE)


@dataclass(frozen=True)
class Level:
    """Square cells of one size. A *link* joins a cell to a leaf whose boundary may touch it."""

    side: float
    lon: Floats
    lat: Floats
    """Of each cell's centre."""
    inside: Ints
    """By cell, an index into `Raster.insides`: the leaves that hold all of it."""
    link_cell: Ints
    link_leaf: Ints
    edge_link: Ints
    edge: Ints
    """With `edge_link`: the edges that may touch each link's cell."""

    def __len__(self) -> int:
        return len(self.lon)

    def link_counts(self) -> Ints:
        return np.bincount(self.link_cell, minlength=len(self))

    def edge_counts(self) -> Ints:
        return np.bincount(self.link_cell[self.edge_link], minlength=len(self))

    def select(self, chosen: Bools) -> "Level":
        links = chosen[self.link_cell]
        edges = links[self.edge_link]
        return Level(
            self.side,
            self.lon[chosen],
            self.lat[chosen],
            self.inside[chosen],
            link_cell=_renumber(self.link_cell[links], chosen),
            link_leaf=self.link_leaf[links],
            edge_link=_renumber(self.edge_link[edges], links),
            edge=self.edge[edges],
        )


class Raster:
    def __init__(self, leaves: Leaves) -> None:
        self._leaves = leaves
        self.insides: list[frozenset[int]] = [frozenset()]
        self._inside_numbers = {self.insides[0]: 0}

    def whole(self, west: float, south: float, side: float) -> Level:
        """One cell, linked to everything."""
        leaves = self._leaves
        return Level(
            side,
            np.array([west + side / 2]),
            np.array([south + side / 2]),
            inside=np.zeros(1, np.int64),
            link_cell=np.zeros(len(leaves), np.int64),
            link_leaf=np.arange(len(leaves)),
            edge_link=leaves.area_of_edge,
            edge=leaves.edges,
        )

    def split(self, level: Level) -> Level:
        """The children of cell `n` are `16 * n` and on, row by row from the south-west."""
        side = level.side / SIDE
        parent_edge, child = np.nonzero(self._edges_touching(level))
        children = Level(
            side,
            (level.lon[:, None] + side * _STEPS[_COLUMN]).ravel(),
            (level.lat[:, None] + side * _STEPS[_ROW]).ravel(),
            inside=level.inside.repeat(CHILDREN),
            link_cell=(level.link_cell[:, None] * CHILDREN + np.arange(CHILDREN)).ravel(),
            link_leaf=level.link_leaf.repeat(CHILDREN),
            edge_link=level.edge_link[parent_edge] * CHILDREN + child,
            edge=level.edge[parent_edge],
        )
        touched, held = self._classify(children)
        return replace(
            children,
            inside=self._add(children.inside, children.link_cell[held], children.link_leaf[held]),
            link_cell=children.link_cell[touched],
            link_leaf=children.link_leaf[touched],
            edge_link=_renumber(children.edge_link, touched),
        )

    def _edges_touching(self, level: Level) -> Bools:
        """By edge and child: whether neither axis nor the edge's own line separates them."""
        side = level.side / SIDE
        half = side / 2 + PAD
        cell = level.link_cell[level.edge_link]
        x1, y1, x2, y2 = (end[:, None] for end in self._leaves.ends(level.edge))
        x = level.lon[cell, None] + side * _STEPS
        y = level.lat[cell, None] + side * _STEPS
        columns = (np.minimum(x1, x2) <= x + half) & (np.maximum(x1, x2) >= x - half)
        rows = (np.minimum(y1, y2) <= y + half) & (np.maximum(y1, y2) >= y - half)
        run, rise = x2 - x1, y2 - y1
        offset = np.abs((run * (y - y1))[:, _ROW] - (rise * (x - x1))[:, _COLUMN])
        near: Bools = offset <= (np.abs(run) + np.abs(rise)) * half
        return near & rows[:, _ROW] & columns[:, _COLUMN]

    def _classify(self, level: Level) -> tuple[Bools, Bools]:
        """By link: whether the boundary may touch the cell, and whether the leaf holds it all."""
        leaves = self._leaves
        lon, lat = level.lon[level.link_cell], level.lat[level.link_cell]
        touched = np.bincount(level.edge_link, minlength=len(lon)) > 0
        held = np.zeros_like(touched)

        discs = level.link_leaf >= leaves.area_count
        clear = ~discs & ~touched
        shapes = leaves.shapes[level.link_leaf[clear]]
        held[clear] = shapely.intersects_xy(shapes, lon[clear], lat[clear])

        centre_lon, centre_lat, radius_m = leaves.circles[
            level.link_leaf[discs] - leaves.area_count
        ].T
        # A cell may reach past a pole, and then the pole is nearer to all its real points.
        disc_lat = lat[discs].clip(-90, 90)
        beyond_m = WGS84.inv(centre_lon, centre_lat, lon[discs], disc_lat)[2] - radius_m
        reach_m = cell_reach_m(disc_lat, level.side / 2 + PAD)
        touched[discs] = np.abs(beyond_m) <= reach_m
        held[discs] = beyond_m < -reach_m
        return touched, held

    def _add(self, inside: Ints, cells: Ints, leaves: Ints) -> Ints:
        """Add each leaf to its cell's set. A round takes one leaf of every cell that has any."""
        inside = inside.copy()
        while len(cells):
            now, first = np.unique(cells, return_index=True)
            count = len(self._leaves)
            pairs, which = np.unique(inside[now] * count + leaves[first], return_inverse=True)
            grown = [self._with_leaf(*divmod(pair, count)) for pair in pairs.tolist()]
            inside[now] = np.array(grown)[which]
            cells, leaves = np.delete(cells, first), np.delete(leaves, first)
        return inside

    def _with_leaf(self, number: int, leaf: int) -> int:
        grown = self.insides[number] | {leaf}
        if grown not in self._inside_numbers:
            self._inside_numbers[grown] = len(self.insides)
            self.insides.append(grown)
        return self._inside_numbers[grown]


def _renumber(numbers: Ints, kept: Bools) -> Ints:
    """What `numbers` become once everything but `kept` is dropped."""
    places: Ints = np.cumsum(kept) - 1
    return places[numbers]
