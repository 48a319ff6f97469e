"""Evaluates a model directly, and so defines what it means."""

from collections import defaultdict
from weakref import WeakKeyDictionary

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from foreshock_codegen.errors import InputError
from foreshock_codegen.zones.expr import Bracket, Expr, Or, bracket
from foreshock_codegen.zones.model import Many, Model, Result, Rule, Within, check_model
from foreshock_codegen.zones.normal import Term, normalise
from foreshock_codegen.zones.plane import rings
from foreshock_codegen.zones.points import Point
from foreshock_codegen.zones.regions import AllOf, Bounds, common_bounds
from foreshock_codegen.zones.shapes import split_box
from foreshock_codegen.zones.times import Instant, unix_seconds

_TOUCH_PRECISION = 1e-6
_OUTLINE_PRECISION = 5e-4


class _Rules:
    """A model's rules with their bounds, so that a query tries only those near it."""

    def __init__(self, model: Model) -> None:
        self.edits = Many.edits
        self.all: list[Rule] = list(model.rules())
        self.uses_time = any(each.uses_time for _, regions in self.all for each in regions)
        bounds = [common_bounds(regions) for _, regions in self.all]
        self._bounds = np.array(bounds, dtype=np.float64).reshape(-1, 4).T.copy()
        self._brackets: dict[int, list[tuple[Term, Bracket]]] = {}

    def near(self, box: Bounds) -> list[int]:
        west, south, east, north = self._bounds
        meets = (west <= box[2]) & (east >= box[0]) & (south <= box[3]) & (north >= box[1])
        return list(np.flatnonzero(meets).tolist())

    def brackets(self, index: int) -> list[tuple[Term, Bracket]]:
        if index not in self._brackets:
            label, regions = self.all[index]
            terms = normalise(Within(AllOf(*regions), Result(label))).terms
            self._brackets[index] = [
                (each, bracket(each.where, _TOUCH_PRECISION)) for each in terms
            ]
        return self._brackets[index]


_known: WeakKeyDictionary[Model, _Rules] = WeakKeyDictionary()


def _rules_of(model: Model) -> _Rules:
    check_model(model)
    rules = _known.get(model)
    if rules is None or rules.edits != Many.edits:
        rules = _known[model] = _Rules(model)
    return rules


def evaluate(model: Model, lat: float, lon: float, time: Instant | None = None) -> list[str]:
    """The labels of a position, exactly, sorted. A model with a time window needs `time`."""
    rules, point = _rules_of(model), Point(lat, lon)
    if time is None and rules.uses_time:
        raise InputError("the model has a time window", remedy="Give a time with the position.")
    second = 0 if time is None else unix_seconds(time)
    near = (rules.all[index] for index in rules.near((lon, lat, lon, lat)))
    return sorted(
        {label for label, regions in near if all(each.contains(point, second) for each in regions)}
    )


def labels_ever(model: Model, lat: float, lon: float) -> list[str]:
    """The labels that a position can have, whichever time windows are open."""
    if _rules_of(model).uses_time:
        return labels_touching(model, lat, lon, lat, lon)
    return evaluate(model, lat, lon)


def labels_touching(
    model: Model,
    south: float,
    west: float,
    north: float,
    east: float,
    time: Instant | None = None,
    *,
    surely: bool = False,
) -> list[str]:
    """The labels that some point of a box has, sorted. Without `time`, windows count as open.

    A box within two millionths of a circle's radius from its rim is in doubt. It counts as
    touching, unless `surely` is set. A box on the very rim of a `~region` always counts.
    """
    rules = _rules_of(model)
    second = None if time is None else unix_seconds(time)
    labels = set()
    for bounds in split_box(south, west, north, east):
        box = _geometry_of(bounds)
        for index in rules.near(bounds):
            for term, zone in rules.brackets(index):
                is_open = second is None or all(test.holds(second) for test in term.when)
                if is_open and box.intersects(zone.inner if surely else zone.outer):
                    labels.add(rules.all[index][0])
    return sorted(labels)


def _geometry_of(bounds: Bounds) -> BaseGeometry:
    """A box with no width or no height is a line or a point."""
    return shapely.MultiPoint(shapely.box(*bounds).exterior.coords[:]).convex_hull


def outlines(model: Model) -> dict[str, list[list[tuple[float, float]]]]:
    """By label, closed (lat, lon) rings for drawing where it can apply, cut at the antimeridian."""
    normal = normalise(model)
    places: dict[str, list[Expr]] = defaultdict(list)
    for term in normal.terms:
        places[normal.labels[term.label]].append(term.where)
    return {
        label: [
            [(lat, lon) for lon, lat in ring.tolist()]
            for ring in rings(bracket(Or(tuple(each)), _OUTLINE_PRECISION).outer)
        ]
        for label, each in places.items()
    }
