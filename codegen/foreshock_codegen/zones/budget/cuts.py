"""Choose the half-planes that cut a convex region down towards the piece of zone in it."""

from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from foreshock_codegen.zones.budget.grid import SLACK, clip
from foreshock_codegen.zones.budget.patch import LIMIT_SCALE, MAX_WEIGHT
from foreshock_codegen.zones.plane import Floats, polygons

_FAR = 2**17
_MOST_NORMALS = 48
_DIAGONALS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)], dtype=np.float64)
_AXES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)], dtype=np.float64)


@dataclass(frozen=True)
class HalfPlane:
    """The cells with `x_weight * x + y_weight * y < limit * LIMIT_SCALE`."""

    x_weight: int
    y_weight: int
    limit: int

    @property
    def opposite(self) -> "HalfPlane":
        """The rest of the plane, but for the line between the two."""
        return HalfPlane(-self.x_weight, -self.y_weight, -self.limit)

    def cut(self, region: Floats) -> Floats:
        """The part of a convex, open ring on this side."""
        corners = [
            (x, y, self.x_weight * x + self.y_weight * y - self.limit * LIMIT_SCALE)
            for x, y in region.tolist()
        ]
        kept = []
        for (x0, y0, d0), (x1, y1, d1) in zip(corners, corners[1:] + corners[:1], strict=True):
            if d0 <= 0:
                kept.append((x0, y0))
            if d0 * d1 < 0:
                share = d0 / (d0 - d1)
                kept.append((x0 + (x1 - x0) * share, y0 + (y1 - y0) * share))
        return np.array(kept).reshape(-1, 2)

    def share_of(self, piece: BaseGeometry) -> BaseGeometry:
        """Every point of `piece` whose cell may be on this side."""
        normal = np.array([self.x_weight, self.y_weight], dtype=np.float64)
        reach = self.limit * LIMIT_SCALE + SLACK * np.abs(normal).sum()
        foot = normal * reach / (normal @ normal)
        back = -normal * _FAR / MAX_WEIGHT
        along = back[::-1] * (1, -1)
        return clip(
            piece, shapely.polygons(foot + np.array([along, -along, back - along, back + along]))
        )


def area(region: Floats) -> float:
    """Of an open ring that winds anticlockwise."""
    return float(_crosses(region, _following(region)).sum()) / 2


def best_trim(region: Floats, hull: Floats) -> HalfPlane:
    """The half-plane that cuts most off `region` and keeps the cell of every point of the hull.

    Only the limit matters for safety: it is above the hull's greatest sum, with slack.
    """
    sides = _following(hull) - hull
    sides = sides[sides.any(axis=1)][:: 1 + len(hull) // _MOST_NORMALS]
    weights = _weights(np.vstack([sides[:, ::-1] * (1, -1), _AXES, _DIAGONALS]))
    greatest = (weights @ hull.T).max(axis=1) + SLACK * np.abs(weights).sum(axis=1)
    limits = np.floor(greatest / LIMIT_SCALE) + 1
    best = int(np.argmax(_areas_beyond(region, weights, limits * LIMIT_SCALE)))
    return HalfPlane(int(weights[best, 0]), int(weights[best, 1]), int(limits[best]))


def best_split(region: Floats, piece: BaseGeometry, waste: float) -> HalfPlane:
    """A line into the piece's largest bay, or else across the middle of the waste round it."""
    hull = piece.convex_hull
    if hull.area - piece.area > waste / 3:
        bays = shapely.get_parts(hull - shapely.MultiPolygon(polygons(piece)))
        target = bays[np.argmax(shapely.area(bays))]
    else:
        whole = shapely.LineString(region).convex_hull
        target = whole - hull if hull.area else whole
    # The longest side of a bay's hull is most often its mouth.
    sides = np.diff(shapely.get_coordinates(target.convex_hull), axis=0)
    (weights,) = _weights(sides[[np.argmax(np.hypot(*sides.T))]])
    centre = shapely.get_coordinates(target.centroid)[0]
    return HalfPlane(int(weights[0]), int(weights[1]), round(weights @ centre / LIMIT_SCALE))


def _weights(normals: Floats) -> Floats:
    weights: Floats = np.rint(normals * MAX_WEIGHT / np.abs(normals).max(axis=1, keepdims=True))
    return weights


def _areas_beyond(region: Floats, weights: Floats, limits: Floats) -> Floats:
    """For each line, a fan from a point on it over the part of each side that lies beyond it."""
    ends = _following(region)
    start_depth = weights @ region.T - limits[:, None]
    end_depth = weights @ ends.T - limits[:, None]
    beyond = np.maximum(start_depth, 0) + np.maximum(end_depth, 0)
    shares = beyond / np.maximum(np.abs(start_depth) + np.abs(end_depth), 1e-9)
    feet = (weights * (limits / (weights**2).sum(axis=1))[:, None])[:, None]
    areas: Floats = (_crosses(region - feet, ends - feet) * shares).sum(axis=1) / 2
    return areas


def _following(ring: Floats) -> Floats:
    return np.concatenate([ring[1:], ring[:1]])


def _crosses(one: Floats, other: Floats) -> Floats:
    return one[..., 0] * other[..., 1] - one[..., 1] * other[..., 0]
