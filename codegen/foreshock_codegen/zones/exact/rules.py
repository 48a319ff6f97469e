"""What is left of a model in a cell, where most of its leaves are known to hold or to fail."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from foreshock_codegen.zones.exact.leaves import Leaves, leaves_of
from foreshock_codegen.zones.normal import And, Expr, Normal, Not, Or, Term, TimeTest


@dataclass(frozen=True)
class Test:
    """Whether a leaf, given by its number, or a time test comes out as `wanted`."""

    subject: int | TimeTest
    wanted: bool


@dataclass(frozen=True)
class Group:
    parts: tuple["Test | Group", ...]
    needs_all: bool


Condition = bool | Test | Group
Rules = tuple[tuple[int, Condition], ...]
"""By ascending label; no condition is False."""


class Residuals:
    def __init__(self, normal: Normal, leaves: Leaves) -> None:
        self._terms = normal.terms
        self._numbers = leaves.numbers
        self._known: dict[tuple[frozenset[int], frozenset[int]], Rules] = {}
        self._terms_of_leaf: defaultdict[int, set[int]] = defaultdict(set)
        self._terms_of_no_leaf: set[int] = set()
        for n, term in enumerate(normal.terms):
            for leaf in leaves_of(term.where):
                self._terms_of_leaf[leaves.numbers[id(leaf)]].add(n)
            if self._of_term(term, frozenset(), frozenset()):
                self._terms_of_no_leaf.add(n)

    def rules(self, inside: frozenset[int], touching: frozenset[int]) -> Rules:
        """For a cell where the leaves `inside` hold, those `touching` may, and no others do."""
        if (inside, touching) not in self._known:
            terms = self._terms_of_no_leaf.union(
                *(self._terms_of_leaf[leaf] for leaf in inside | touching)
            )
            ways = defaultdict(list)
            for term in (self._terms[n] for n in sorted(terms)):
                ways[term.label].append(self._of_term(term, inside, touching))
            rules = ((label, _group(ways[label], needs_all=False)) for label in sorted(ways))
            self._known[inside, touching] = tuple(rule for rule in rules if rule[1])
        return self._known[inside, touching]

    def _of_term(self, term: Term, inside: frozenset[int], touching: frozenset[int]) -> Condition:
        def reduce(expr: Expr, wanted: bool) -> Condition:
            match expr:
                case And(parts) | Or(parts):
                    needs_all = isinstance(expr, And) == wanted
                    return _group((reduce(part, wanted) for part in parts), needs_all)
                case Not(part):
                    return reduce(part, not wanted)
            leaf = self._numbers[id(expr)]
            return Test(leaf, wanted) if leaf in touching else (leaf in inside) == wanted

        times = [Test(test, not test.negated) for test in term.when]
        return _group([*times, reduce(term.where, True)], needs_all=True)


def _group(conditions: Iterable[Condition], needs_all: bool) -> Condition:
    parts = []
    for condition in conditions:
        if not isinstance(condition, bool):
            parts.append(condition)
        elif condition != needs_all:
            return condition
    if len(parts) > 1:
        return Group(tuple(parts), needs_all)
    return parts[0] if parts else needs_all
