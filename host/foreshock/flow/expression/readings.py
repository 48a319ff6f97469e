"""Formulas whose results must be of one sort: keys, ranks, times or numbers."""

import math
from dataclasses import is_dataclass
from typing import Annotated, Any

from pydantic import Field

from foreshock.flow.expression import columns
from foreshock.flow.expression.columns import Column
from foreshock.flow.expression.formula import Formula
from foreshock.flow.expression.functions import seconds
from foreshock.flow.expression.values import NUMBERS, as_record
from foreshock_codegen.files.wording import show

TICKS_PER_SECOND = 1_000_000
"""Operators count time in whole microseconds, so that no boundary is blurred by rounding."""

Span = Annotated[float, Field(ge=1e-6, le=1e12)]
Margin = Annotated[float, Field(ge=0, le=1e12)]

_LATEST_SECONDS = 9e12  # Ticks stay within 64 bits.
_LARGEST_NUMBER = 1e200  # No sum of these overflows.
_PLAIN_KEYS = frozenset({str, int, bytes, type(None)})


def ticks(time: float) -> int:
    return round(time * TICKS_PER_SECOND)


def keys_by(text: str | None) -> Column:
    """Equal keys come out identical (1.0 as 1, a list as a tuple), so they sort alike."""
    return columns.constant(None) if text is None else Formula(text, _keys)


def ranks_by(text: str) -> Column:
    """Any two ranks can be compared: null comes first, then numbers, text and lists."""
    return Formula(text, lambda values: list(map(_rank, values)))


def ticks_by(text: str) -> Column:
    return Formula(text, _ticks)


def numbers_by(text: str) -> Column:
    return Formula(text, _numbers)


def _keys(values: list[Any]) -> list[Any]:
    return values if set(map(type, values)) <= _PLAIN_KEYS else list(map(_key, values))


def _key(value: Any) -> Any:
    if value is None or isinstance(value, str | bytes | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return int(value) if value.is_integer() else value
    if isinstance(value, list | tuple):
        return tuple(map(_key, value))
    if isinstance(value, dict) or is_dataclass(value):
        return tuple(sorted((name, _key(each)) for name, each in as_record(value).items()))
    raise TypeError(f"{show(value)} cannot be a key")


def _rank(value: Any) -> tuple[int, Any]:
    if value is None:
        return 0, 0
    if isinstance(value, int) or (isinstance(value, float) and not math.isnan(value)):
        return 1, value
    if isinstance(value, str):
        return 2, value
    if isinstance(value, list | tuple):
        return 3, tuple(map(_rank, value))
    raise TypeError(f"{show(value)} cannot be sorted")


def _ticks(values: list[Any]) -> list[int]:
    if not set(map(type, values)) <= {int, float}:
        values = list(map(seconds, values))
    if not sum(map(abs, values)) < _LATEST_SECONDS:
        for value in values:
            if not abs(value) < _LATEST_SECONDS:
                raise ValueError(f"{show(value)} is not a time in seconds")
    return [round(value * TICKS_PER_SECOND) for value in values]


def _numbers(values: list[Any]) -> list[Any]:
    if not (set(map(type, values)) <= NUMBERS and sum(map(abs, values)) < _LARGEST_NUMBER):
        for value in values:
            if not (isinstance(value, int | float) and abs(value) < _LARGEST_NUMBER):
                raise ValueError(f"{show(value)} is not a number that can be aggregated")
    return values
