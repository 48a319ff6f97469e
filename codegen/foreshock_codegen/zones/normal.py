"""The normal form of a model, which is all that the planners see of it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from foreshock_codegen.errors import InputError
from foreshock_codegen.zones.expr import (
    EVERYWHERE,
    And,
    Area,
    Bracket,
    Disc,
    Expr,
    Not,
    Or,
    TimeTest,
    bracket,
)
from foreshock_codegen.zones.model import Model, check_model, model_hash
from foreshock_codegen.zones.regions import AllOf, AnyOf, Outside, Place, Region
from foreshock_codegen.zones.times import Window

__all__ = [
    "And",
    "Area",
    "Bracket",
    "Disc",
    "Expr",
    "Normal",
    "Not",
    "Or",
    "Term",
    "TimeTest",
    "bracket",
    "normalise",
]

MAX_TIME_CASES = 4096

_Cases = dict[frozenset[TimeTest], Expr]
"""Where a region holds, by the time tests that must all pass. Cases may overlap."""


@dataclass(frozen=True)
class Term:
    """The label applies if `where` and all of `when` hold."""

    label: int
    where: Expr
    when: tuple[TimeTest, ...] = ()


@dataclass(frozen=True)
class Normal:
    labels: tuple[str, ...]
    """Sorted. A label's index is its id."""
    terms: tuple[Term, ...]
    """By ascending label. A label applies if any of its terms does; it may have none."""
    model_hash: str


def normalise(model: Model) -> Normal:
    """Equal leaves become one object, and the order of branches leaves no trace."""
    check_model(model)
    rules = sorted(model.rules(), key=lambda rule: [each.digest for each in rule[1]])
    labels = sorted({label for label, _ in rules})
    ids = {label: index for index, label in enumerate(labels)}
    lowering = _Lowering()
    terms = [
        Term(ids[label], where, tuple(sorted(when)))
        for label, regions in rules
        for when, where in _all_of([lowering.cases(region) for region in regions]).items()
    ]
    terms = sorted(dict.fromkeys(terms), key=lambda term: term.label)
    return Normal(tuple(labels), tuple(terms), model_hash(model))


class _Lowering:
    """Separates time from space, pushing each negation down to the leaves."""

    def __init__(self) -> None:
        self._leaves: dict[bytes | Disc, Expr] = {}
        self._known: dict[tuple[str, bool], _Cases] = {}

    def cases(self, region: Region, negated: bool = False) -> _Cases:
        key = (region.digest, negated)
        if key not in self._known:
            self._known[key] = self._lower(region, negated)
        return self._known[key]

    def _lower(self, region: Region, negated: bool) -> _Cases:
        if isinstance(region, Outside):
            return self.cases(region.part, not negated)
        if isinstance(region, Window):
            return {frozenset([replace(region.test, negated=negated)]): EVERYWHERE}
        if isinstance(region, Place):
            where = self._shared(region.expr)
            return {frozenset(): Not(where) if negated else where}
        assert isinstance(region, AllOf | AnyOf)
        join = _all_of if isinstance(region, AllOf) != negated else _any_of
        return join([self.cases(part, negated) for part in region.parts])

    def _shared(self, expr: Expr) -> Expr:
        match expr:
            case Area(shape):
                return self._leaves.setdefault(shape.wkb, expr)
            case Disc():
                return self._leaves.setdefault(expr, expr)
            case Not(part):
                return Not(self._shared(part))
            case And(parts) | Or(parts):
                return type(expr)(tuple(map(self._shared, parts)))


def _any_of(parts: Iterable[_Cases]) -> _Cases:
    places: dict[frozenset[TimeTest], list[Expr]] = defaultdict(list)
    for cases in parts:
        for when, where in cases.items():
            places[when].append(where)
        if len(places) > MAX_TIME_CASES:
            raise InputError(
                f"one zone's time windows combine in more than {MAX_TIME_CASES:,} ways",
                remedy="Use fewer windows in it, or one periodic window for many absolute ones.",
            )
    return {when: _joined(Or, each) for when, each in places.items()}


def _all_of(parts: Sequence[_Cases]) -> _Cases:
    always: frozenset[TimeTest] = frozenset()
    timeless = [cases[always] for cases in parts if cases.keys() == {always}]
    product = {always: _joined(And, timeless)}
    for cases in parts:
        if cases.keys() != {always}:
            product = _any_of(
                {when | also: _joined(And, [where, there])}
                for when, where in product.items()
                for also, there in cases.items()
            )
    return product


def _joined(kind: type[And | Or], exprs: Iterable[Expr]) -> Expr:
    parts = [part for each in exprs for part in (each.parts if isinstance(each, kind) else [each])]
    distinct = tuple(dict.fromkeys(parts))
    return distinct[0] if len(distinct) == 1 else kind(distinct)
