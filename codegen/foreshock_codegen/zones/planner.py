"""Spend each label's false-positive budget on a cover with few vertices."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import shapely
from shapely.geometry.base import BaseGeometry

from foreshock_codegen.errors import InputError
from foreshock_codegen.zones.model import Model
from foreshock_codegen.zones.patch import UNITS_PER_DEGREE, Grid, Patch, grow
from foreshock_codegen.zones.plane import WORLD, area_m2
from foreshock_codegen.zones.regions import Bracket, Region

MAX_PATCH_VERTICES = 256
"""So that one byte names an edge."""

_MAX_SPLITS = 4096
_FINEST_PRECISION = 1e-8
_FINEST_MARGIN = 1 / UNITS_PER_DEGREE
# Rounding to the grid should take only a small part of the margin.
_CELLS_PER_MARGIN = 16

Conditions = Sequence[Sequence[Region]]
"""A point has the label if it is in all the regions of any one entry."""


@dataclass(frozen=True)
class Cover:
    """Patches that together hold every point that has the label."""

    label: str
    patches: tuple[Patch, ...]
    excess: float
    """A bound on the area that wrongly gets the label, as a share of the label's true area."""


def plan(model: Model, budget: float) -> list[Cover]:
    """A cover for each label, sorted by label, none with an excess above `budget`."""
    conditions: dict[str, list[Sequence[Region]]] = defaultdict(list)
    for label, regions in model.rules():
        conditions[label].append(regions)
    return [_plan_label(label, conditions[label], budget) for label in sorted(conditions)]


def _plan_label(label: str, conditions: Conditions, budget: float) -> Cover:
    zone = _tight_bracket(conditions, budget)
    if zone.outer.is_empty:
        return Cover(label, (), 0.0)
    true_area = area_m2(zone.inner)
    for margin in _margins(zone.inner, budget):
        patches = _cover(zone.outer, margin)
        if patches is None:
            break
        reach = shapely.union_all([patch.reach() for patch in patches])
        excess = max(area_m2(reach) / true_area - 1, 0.0)
        if excess <= budget:
            return Cover(label, patches, excess)
    raise InputError(
        f"the zone is too small or too thin to cover with {budget:.1%} of false positives",
        place=f"zone {label!r}",
        remedy="Widen it, or allow more false positives.",
    )


def _tight_bracket(conditions: Conditions, budget: float) -> Bracket:
    """Refine until the doubt about the zone's shape takes at most an eighth of the budget."""
    precision = budget / 64
    while True:
        zone = _bracket(conditions, precision)
        tight = area_m2(zone.outer) <= area_m2(zone.inner) * (1 + budget / 8)
        if tight or precision < _FINEST_PRECISION:
            return zone
        precision /= 4


def _bracket(conditions: Conditions, precision: float) -> Bracket:
    inner, outer = [], []
    for regions in conditions:
        brackets = [region.bracket(precision) for region in regions] or [Bracket(WORLD, WORLD)]
        inner.append(reduce(BaseGeometry.intersection, (each.inner for each in brackets)))
        outer.append(reduce(BaseGeometry.intersection, (each.outer for each in brackets)))
    return Bracket(_union(inner), _union(outer))


def _union(shapes: list[BaseGeometry]) -> BaseGeometry:
    """Sorted first, so that the order of the branches leaves no trace in the rounding."""
    return shapely.union_all(sorted(shapes, key=lambda shape: shape.wkb))


def _margins(shape: BaseGeometry, budget: float) -> Iterator[float]:
    """Margins in degrees of latitude, from one that about spends the budget downward."""
    if shape.area == 0:
        return
    squeezed = _scale_lon(shape, _lon_scale(shape))
    margin = 1.5 * budget * squeezed.area / squeezed.length
    while margin >= _FINEST_MARGIN:
        yield margin
        margin *= 0.8


def _cover(shape: BaseGeometry, margin: float) -> tuple[Patch, ...] | None:
    """Halve `shape` until one patch holds each piece. None if that takes too many pieces."""
    patches, pieces = [], [shape]
    splits = 0
    while pieces and splits <= _MAX_SPLITS:
        piece = pieces.pop()
        if patch := _fit(piece, margin):
            patches.append(patch)
        else:
            pieces += _halves(piece)
            splits += 1
    return None if pieces else tuple(patches)


def _fit(piece: BaseGeometry, margin: float) -> Patch | None:
    """A patch that holds `piece` and lies about `margin` outside it, if one is enough."""
    scale = _lon_scale(piece)
    grid = Grid.around(piece)
    for axis, stretch in ((grid.lon, scale), (grid.lat, 1.0)):
        if axis.shift > 0 and axis.cell_degrees * stretch * _CELLS_PER_MARGIN > margin:
            return None
    loose = grow(_scale_lon(piece, scale), margin).simplify(0.95 * margin)
    loose = shapely.make_valid(_scale_lon(loose, 1 / scale)) & WORLD
    # A piece that is simple already gains nothing from the margin.
    for outline in sorted((piece, loose), key=shapely.get_num_coordinates):
        if shapely.get_num_coordinates(outline) > MAX_PATCH_VERTICES:
            break
        patch = Patch.around(outline)
        if shapely.get_num_coordinates(patch.shape) <= MAX_PATCH_VERTICES and patch.holds(piece):
            return patch
    return None


def _halves(piece: BaseGeometry) -> list[BaseGeometry]:
    """Cut across the longer side. Both halves keep the cut."""
    west, south, east, north = piece.bounds
    if (east - west) * _lon_scale(piece) > north - south:
        middle = (west + east) / 2
        boxes = [shapely.box(-181, -91, middle, 91), shapely.box(middle, -91, 181, 91)]
    else:
        middle = (south + north) / 2
        boxes = [shapely.box(-181, -91, 181, middle), shapely.box(-181, middle, 181, 91)]
    return [half for box in boxes if not (half := piece & box).is_empty]


def _lon_scale(shape: BaseGeometry) -> float:
    """The length of a degree of longitude at `shape`, in degrees of latitude."""
    return max(math.cos(math.radians(shape.centroid.y)), 1e-9)


def _scale_lon(shape: BaseGeometry, scale: float) -> BaseGeometry:
    return shapely.transform(shape, lambda points: points * (scale, 1))
