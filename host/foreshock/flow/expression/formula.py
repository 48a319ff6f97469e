"""Expressions as parameters of blocks, and how one bad packet is kept from spoiling its batch."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator

from foreshock.flow.expression.columns import Column
from foreshock.flow.expression.translate import parse, translate
from foreshock.flow.expression.values import ExpressionError
from foreshock_codegen.files.wording import show

# OSError is how the C library refuses a time beyond the calendar.
_UNSUITABLE = (ArithmeticError, LookupError, TypeError, ValueError, RecursionError, OSError)


class Formula:
    """Call it with a list of values for a list of results. `then` checks or converts those."""

    def __init__(self, text: str, then: Column | None = None) -> None:
        self.text = text
        self._column = translate(parse(text))
        self._then = then

    def __call__(self, rows: list[Any]) -> list[Any]:
        try:
            results = self._column(rows)
            return self._then(results) if self._then else results
        except _UNSUITABLE as error:
            raise ExpressionError(f"in {show(self.text)}: {error}") from None

    def one(self, value: Any) -> Any:
        return self([value])[0]


def _checked(text: str) -> str:
    Formula(text)
    return text


Expression = Annotated[str, AfterValidator(_checked)]
"""The type of a parameter that holds an expression: mistakes are found when the flow is checked."""


def sift(
    rows: list[Any], formulas: Sequence[Column], reject: Callable[[Any, Exception], object]
) -> tuple[list[Any], list[list[Any]]]:
    """The rows that suit every formula, and each formula's results. The rest are rejected."""
    try:
        return rows, [formula(rows) for formula in formulas]
    except ExpressionError:
        pass
    kept: list[Any] = []
    results: list[list[Any]] = [[] for _ in formulas]
    for row in rows:
        try:
            cells = [formula([row]) for formula in formulas]
        except ExpressionError as error:
            reject(row, error)
            continue
        kept.append(row)
        for column, cell in zip(results, cells, strict=True):
            column += cell
    return kept, results
