"""Plan a whole model: a cover for each label and schedule, within the budgets."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from foreshock_codegen.errors import InputError
from foreshock_codegen.zones.budget.cover import Cover, cover_exactly, cover_within
from foreshock_codegen.zones.budget.table import MAGIC, MAX_LABELS, VERSION, Entry, encode_table
from foreshock_codegen.zones.normal import (
    And,
    Bracket,
    Disc,
    Expr,
    Normal,
    Not,
    Or,
    Term,
    TimeTest,
    bracket,
)
from foreshock_codegen.zones.plane import area_m2

_FINEST_PRECISION = 1e-8
_EXACT_TOLERANCE_M = 0.01
_SHARES_TO_SUGGEST = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0)


@dataclass(frozen=True)
class Zone:
    """Where one label applies on one schedule, and the cover that stands in for it."""

    label: int
    when: tuple[TimeTest, ...]
    shape: BaseGeometry
    cover: Cover


@dataclass(frozen=True)
class BudgetPlan:
    labels: tuple[str, ...]
    model_hash: str
    max_false_positive: float | None
    """None for a table of outlines, which only `c-mcu` reads."""
    timed: bool
    zones: tuple[Zone, ...]
    entries: tuple[Entry, ...]
    """The table's patches, sorted by label."""
    table: bytes
    worst_case_steps: int
    """The most splits, boxes, lines and time windows that one position is tested against."""
    excess: dict[str, float]
    """By label, a bound on the area that wrongly gets it at any time, as a share of its own."""

    magic = int.from_bytes(MAGIC, "little")
    version = VERSION

    @property
    def size(self) -> int:
        return len(self.table)


def plan_budget(
    normal: Normal, max_false_positive: float | None, max_bytes: int | None = None
) -> BudgetPlan:
    """With no share given, the plan errs only within a few centimetres of a boundary."""
    if len(normal.labels) > MAX_LABELS:
        raise InputError(f"there are more than {MAX_LABELS} labels", remedy="Split the model.")
    plan = _plan(normal, max_false_positive)
    if max_bytes is not None and plan.size > max_bytes:
        raise InputError(
            f"the table needs {plan.size} bytes, more than {max_bytes}",
            place="max_bytes",
            remedy=_what_would_fit(normal, plan, max_bytes),
        )
    return plan


def _what_would_fit(normal: Normal, plan: BudgetPlan, max_bytes: int) -> str:
    shares = [share for share in _SHARES_TO_SUGGEST if share > (plan.max_false_positive or 0)]
    sizes: dict[float, int] = {}

    def fits(share: float) -> bool:
        try:
            sizes[share] = _plan(normal, share).size
        except InputError:
            return False
        return sizes[share] <= max_bytes

    place = bisect_left(shares, True, key=fits)
    if place == len(shares):
        least = min([plan.size, *sizes.values()])
        return f"No share of false positives takes under {least} bytes: allow more, or drop zones."
    share = shares[place]
    return (
        f"Allow {plan.size} bytes, or a false-positive share of {share:g}, "
        f"which takes {sizes[share]} bytes."
    )


def _plan(normal: Normal, budget: float | None) -> BudgetPlan:
    terms: dict[int, list[Term]] = defaultdict(list)
    for term in normal.terms:
        terms[term.label].append(term)
    zones: list[Zone] = []
    excess = {}
    for label, text in enumerate(normal.labels):
        own, excess[text] = _plan_label(label, text, terms[label], budget)
        zones += own
    entries = [Entry(zone.label, zone.when, each) for zone in zones for each in zone.cover.patches]
    table = encode_table(entries, len(normal.labels), normal.model_hash)
    return BudgetPlan(
        labels=normal.labels,
        model_hash=normal.model_hash,
        max_false_positive=budget,
        timed=any(term.when for term in normal.terms),
        zones=tuple(zones),
        entries=tuple(entries),
        table=table.data,
        worst_case_steps=table.worst_case_steps,
        excess=excess,
    )


def _plan_label(
    label: int, text: str, terms: Sequence[Term], budget: float | None
) -> tuple[list[Zone], float]:
    """Zones that overlap add up their excess but not their area, so they share the budget."""
    places: dict[tuple[TimeTest, ...], list[Expr]] = defaultdict(list)
    for term in sorted(terms, key=lambda term: [astuple(test) for test in term.when]):
        places[term.when].append(term.where)
    shapes = {when: _tight_bracket(wheres, budget, len(places)) for when, wheres in places.items()}
    depth = _overlap_depth([shape.inner for shape in shapes.values()])
    zones = []
    for when, shape in shapes.items():
        if budget is None:
            cover: Cover | None = cover_exactly(shape.inner, shape.outer)
        else:
            cover = cover_within(shape.inner, shape.outer, budget / depth)
        if cover is None:
            raise InputError(
                f"the zone is too small or too thin to cover with {budget:.1%} of false positives",
                place=f"zone {text!r}",
                remedy="Widen it, or allow more false positives.",
            )
        zones.append(Zone(label, when, shape.inner, cover))
    return zones, depth * max((zone.cover.excess for zone in zones), default=0.0)


def _overlap_depth(shapes: list[BaseGeometry]) -> int:
    """At least as many of the shapes as hold any one point."""
    if len(shapes) < 2:
        return 1
    meetings = shapely.STRtree(shapes).query(shapes, predicate="intersects")
    return int(np.bincount(meetings[0], minlength=1).max(initial=1))


def _tight_bracket(wheres: Sequence[Expr], budget: float | None, sharers: int) -> Bracket:
    """Refine until the doubt about the zone's shape takes at most a sixteenth of the budget."""
    if budget is None:
        return _bracket(wheres, _EXACT_TOLERANCE_M / max(1.0, *map(_longest_radius_m, wheres)))
    doubt = budget / sharers / 16
    precision = doubt / 8
    while True:
        zone = _bracket(wheres, precision)
        tight = area_m2(zone.outer) <= area_m2(zone.inner) * (1 + doubt)
        if tight or precision < _FINEST_PRECISION:
            return zone
        precision /= 4


def _bracket(wheres: Sequence[Expr], precision: float) -> Bracket:
    each = [bracket(where, precision) for where in wheres]
    return Bracket(_union([one.inner for one in each]), _union([one.outer for one in each]))


def _union(shapes: list[BaseGeometry]) -> BaseGeometry:
    """Sorted first, so that the order of the branches leaves no trace in the rounding."""
    if len(shapes) == 1:
        return shapes[0]
    return shapely.union_all(sorted(shapes, key=lambda shape: shape.wkb))


def _longest_radius_m(where: Expr) -> float:
    match where:
        case Disc():
            return where.radius_m
        case And(parts) | Or(parts):
            return max(map(_longest_radius_m, parts), default=0.0)
        case Not(part):
            return _longest_radius_m(part)
    return 0.0
