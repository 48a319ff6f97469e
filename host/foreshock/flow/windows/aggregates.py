"""Incremental aggregates. A window holds one cell: its count, then a total for each aggregate."""

import ast
import operator
from collections.abc import Callable, Iterable, Mapping
from itertools import repeat
from typing import Any, NamedTuple

from foreshock.flow.expression import Formula
from foreshock.flow.expression.columns import Column
from foreshock.flow.expression.readings import numbers_by
from foreshock.flow.expression.translate import parse, translate
from foreshock_codegen.errors import InputError
from foreshock_codegen.files.wording import listed, show

Cell = list[Any]
Sample = tuple[Any, ...]


class Aggregate(NamedTuple):
    """An `ordered` one works on (position, arrival, value), so sessions can merge in any order."""

    add: Callable[[Any, Any], Any]
    finish: Callable[[Any, int], Any] = lambda total, count: total
    ordered: bool = False
    gathers: bool = False


def _append(items: list[Any], item: Any) -> list[Any]:
    items.append(item)
    return items


AGGREGATES = {
    "sum": Aggregate(operator.add),
    "mean": Aggregate(operator.add, operator.truediv),
    "min": Aggregate(min),
    "max": Aggregate(max),
    "first": Aggregate(min, lambda total, _: total[2], ordered=True),
    "last": Aggregate(max, lambda total, _: total[2], ordered=True),
    "collect": Aggregate(
        _append, lambda total, _: [each[2] for each in sorted(total)], ordered=True, gathers=True
    ),
}


def parse_aggregate(text: str) -> tuple[Aggregate, Column] | None:
    """None for `count()`, which every cell has anyway."""
    match parse(text):
        case ast.Call(ast.Name("count"), [], []):
            return None
        case ast.Call(ast.Name(name), [argument], []) if name in AGGREGATES:
            translate(argument)  # So that a mistake's column is that of the text as written.
            aggregate = AGGREGATES[name]
            return aggregate, (Formula if aggregate.ordered else numbers_by)(ast.unparse(argument))
    choices = listed(["count()", *(f"{name}(x)" for name in AGGREGATES)], "or")
    raise InputError(f"{show(text)} is not an aggregate", remedy=f"Use {choices}.")


class Folder:
    """Folds samples into cells. With `packets`, a last total gathers the packets themselves."""

    def __init__(self, aggregates: Mapping[str, str], packets: bool) -> None:
        self.formulas: list[Column] = []
        self._aggregates: list[Aggregate] = []
        self._slots: dict[str, int] = {}
        for name, text in aggregates.items():
            if parsed := parse_aggregate(text):
                self._aggregates.append(parsed[0])
                self.formulas.append(parsed[1])
            self._slots[name] = len(self.formulas) if parsed else 0
        if packets:
            self._aggregates.append(AGGREGATES["collect"])
        self.gathers = any(each.gathers for each in self._aggregates)
        self._adders = [(index + 1, index, each.add) for index, each in enumerate(self._aggregates)]

    def samples(self, columns: list[Any], positions: list[int], seen: int) -> Iterable[Sample]:
        """One for each packet, from a column for each total. `seen` packets came before."""
        if not columns:
            return repeat((), len(positions))
        arrivals = range(seen, seen + len(positions))
        lifted = [
            zip(positions, arrivals, column, strict=True) if each.ordered else column
            for each, column in zip(self._aggregates, columns, strict=True)
        ]
        return zip(*lifted, strict=True)

    def start(self, sample: Sample) -> Cell:
        pairs = zip(self._aggregates, sample, strict=True)
        return [1, *([value] if each.gathers else value for each, value in pairs)]

    def add(self, cell: Cell, sample: Sample) -> None:
        cell[0] += 1
        for slot, index, add in self._adders:
            cell[slot] = add(cell[slot], sample[index])

    def merge(self, cell: Cell, other: Cell) -> None:
        cell[0] += other[0]
        for slot, each in enumerate(self._aggregates, 1):
            if each.gathers:
                cell[slot] += other[slot]
            else:
                cell[slot] = each.add(cell[slot], other[slot])

    def finish(self, cell: Cell) -> dict[str, Any]:
        return {name: self._total(cell, slot) for name, slot in self._slots.items()}

    def packets(self, cell: Cell) -> Any:
        return self._total(cell, len(self._aggregates))

    def _total(self, cell: Cell, slot: int) -> Any:
        return self._aggregates[slot - 1].finish(cell[slot], cell[0]) if slot else cell[0]
