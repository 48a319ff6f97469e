"""Operations on whole batches: each maps a list of packet values to a list of results.

The loops run inside `map`, so the cost of walking the expression is paid once a batch.
"""

import operator
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

from foreshock.flow.expression import values

Column = Callable[[list[Any]], list[Any]]
Operator = Callable[..., Any]


def whole(rows: list[Any]) -> list[Any]:
    return rows


def constant(value: Any) -> Column:
    return lambda rows: [value] * len(rows)


def field(source: Column, name: str) -> Column:
    pick = operator.itemgetter(name)

    def column(rows: list[Any]) -> list[Any]:
        records = source(rows)
        if set(map(type, records)) == {dict}:
            try:
                return list(map(pick, records))
            except KeyError:
                pass  # The general way words the error.
        return [values.field(record, name) for record in records]

    return column


def apply(function: Operator, *arguments: Column) -> Column:
    return lambda rows: list(map(function, *[argument(rows) for argument in arguments]))


def guarded(plain: Operator, careful: Operator, left: Column, right: Column) -> Column:
    """For operators that are harmless on numbers, but not on everything."""

    def column(rows: list[Any]) -> list[Any]:
        lefts, rights = left(rows), right(rows)
        harmless = {*map(type, lefts), *map(type, rights)} <= values.NUMBERS
        return list(map(plain if harmless else careful, lefts, rights))

    return column


def tuples(parts: Sequence[Column]) -> Column:
    if not parts:
        return constant(())
    return lambda rows: list(zip(*[part(rows) for part in parts], strict=True))


def records(names: Sequence[Any], parts: Sequence[Column]) -> Column:
    def column(rows: list[Any]) -> list[Any]:
        made: list[dict[Any, Any]] = [{} for _ in rows]
        for name, part in zip(names, parts, strict=True):
            for record, value in zip(made, part(rows), strict=True):
                record[name] = value
        return made

    return column


def choose(test: Column, then: Column, otherwise: Column) -> Column:
    """As in Python, a row meets only the branch that it takes."""

    def column(rows: list[Any]) -> list[Any]:
        tests = test(rows)
        yes = iter(then(list(compress(rows, tests))))
        no = iter(otherwise(list(compress(rows, map(operator.not_, tests)))))
        return [next(yes) if passed else next(no) for passed in tests]

    return column


def short_circuit(goes_on: Operator, parts: Sequence[Column]) -> Column:
    """`and` goes on while results are true, `or` while they are false."""

    def column(rows: list[Any]) -> list[Any]:
        results = list(parts[0](rows))
        undecided: Sequence[int] = range(len(rows))
        latest = results
        for part in parts[1:]:
            mask = list(map(goes_on, latest))
            undecided, rows = list(compress(undecided, mask)), list(compress(rows, mask))
            latest = part(rows)
            for index, result in zip(undecided, latest, strict=True):
                results[index] = result
        return results

    return column
