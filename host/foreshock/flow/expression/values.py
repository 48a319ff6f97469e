"""What an expression may do to a value. Fields are the only way into an object."""

import math
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

from foreshock_codegen.errors import ForeshockError
from foreshock_codegen.files.wording import listed, show

LONGEST_TEXT = 100_000
LARGEST_POWER_BITS = 1024
NUMBERS = frozenset({bool, int, float})


class ExpressionError(ForeshockError):
    """A packet does not suit an expression."""


def as_record(value: Any) -> dict[str, Any]:
    """The fields of a dict (itself, so don't change it) or the public ones of a dataclass."""
    if isinstance(value, dict):
        return value
    if (names := _field_names(value.__class__)) is None:
        raise TypeError(f"a value of type {type(value).__name__} has no fields")
    return {name: getattr(value, name) for name in names}


def field(value: Any, name: Any) -> Any:
    if name in (_field_names(value.__class__) or ()):
        return getattr(value, name)
    record = as_record(value)
    if name not in record:
        others = f", only {listed(map(show, record), 'and')}" if record else ""
        raise LookupError(f"there is no field {show(name)}{others}")
    return record[name]


def item(value: Any, index: Any) -> Any:
    return value[index] if isinstance(value, str | bytes | list | tuple) else field(value, index)


def multiply(left: Any, right: Any) -> Any:
    """Lists don't repeat: nested, a short expression could describe billions of items."""
    for text, times in ((left, right), (right, left)):
        if isinstance(text, str) and isinstance(times, int):
            check_length(len(text) * times)
            return text * times
    return number(left) * number(right)


def remainder(left: Any, right: Any) -> Any:
    return number(left) % number(right)


def power(base: Any, exponent: Any) -> Any:
    whole = isinstance(base, int) and isinstance(exponent, int)
    if whole and abs(base) > 1 and exponent * math.log2(abs(base)) > LARGEST_POWER_BITS:
        raise OverflowError("the power is too large")
    result = number(base) ** number(exponent)
    if isinstance(result, complex):
        raise ValueError("a negative number has no fractional power")
    return result


def number(value: Any) -> Any:
    if not isinstance(value, int | float):
        raise TypeError(f"{show(value)} is not a number")
    return value


def formatted(value: Any, spec: str = "") -> str:
    if not (value is None or isinstance(value, str | int | float)):
        raise TypeError(f"a value of type {type(value).__name__} cannot be written as text")
    return format(value, spec)


def check_length(characters: int) -> None:
    if characters > LONGEST_TEXT:
        raise OverflowError(f"the text would be longer than {LONGEST_TEXT} characters")


@cache
def _field_names(kind: type) -> tuple[str, ...] | None:
    if not is_dataclass(kind):
        return None
    return tuple(each.name for each in fields(kind) if not each.name.startswith("_"))
