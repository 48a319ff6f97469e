"""A model's areas and discs, numbered and laid out in arrays."""

from collections.abc import Iterator

import numpy as np
import shapely

from foreshock_codegen.zones.exact import geodesy
from foreshock_codegen.zones.exact.layout import Floats, Ints
from foreshock_codegen.zones.normal import And, Area, Disc, Expr, Normal, Not, Or


def leaves_of(expr: Expr) -> Iterator[Area | Disc]:
    match expr:
        case And(parts) | Or(parts):
            for part in parts:
                yield from leaves_of(part)
        case Not(part):
            yield from leaves_of(part)
        case _:
            yield expr


class Leaves:
    """Areas come first. An edge is known by the number of its first vertex."""

    def __init__(self, normal: Normal) -> None:
        found = {id(leaf): leaf for term in normal.terms for leaf in leaves_of(term.where)}
        areas = [leaf for leaf in found.values() if isinstance(leaf, Area)]
        self.discs = [leaf for leaf in found.values() if isinstance(leaf, Disc)]
        self.numbers = {id(leaf): n for n, leaf in enumerate([*areas, *self.discs])}
        self.area_count = len(areas)
        self.shapes = np.array([area.shape for area in areas], dtype=object)
        shapely.prepare(self.shapes)
        self.circles = np.array([(d.lon, d.lat, d.radius_m) for d in self.discs]).reshape(-1, 3)

        polygons, area_of_polygon = shapely.get_parts(self.shapes, return_index=True)
        rings, polygon_of_ring = shapely.get_rings(polygons, return_index=True)
        vertices, ring = shapely.get_coordinates(rings, return_index=True)
        self.vertices: Floats = vertices
        self.edges: Ints = np.flatnonzero(ring[:-1] == ring[1:])
        self.area_of_edge: Ints = area_of_polygon[polygon_of_ring[ring[self.edges]]]

    def __len__(self) -> int:
        return len(self.numbers)

    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north of a box outside which no leaf holds."""
        boxes = np.array([geodesy.disc_bounds(disc) for disc in self.discs]).reshape(-1, 2)
        corners = np.vstack([self.vertices, boxes])
        if not len(corners):
            return 0, 0, 0, 0
        (west, south), (east, north) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        return west, south, east, north

    def ends(self, edges: Ints) -> tuple[Floats, Floats, Floats, Floats]:
        """x1, y1, x2 and y2."""
        x, y = self.vertices.T
        return x[edges], y[edges], x[edges + 1], y[edges + 1]
