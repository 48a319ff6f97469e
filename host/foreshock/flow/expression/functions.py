"""The functions that an expression may call. All are pure, so a batch may be evaluated twice."""

import math
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from foreshock.clock import iso_time
from foreshock.flow.expression.values import as_record, check_length, formatted, number
from foreshock_codegen.files.wording import show

_MEAN_EARTH_RADIUS_KM = 6371.0088
_MOST_DIGITS = 308


class Function(NamedTuple):
    call: Callable[..., Any]
    fewest: int = 1
    most: int = 1


def seconds(time: Any) -> Any:
    """Unix seconds from a number, ISO 8601 text or a datetime. Without a zone, it is UTC."""
    if isinstance(time, str):
        time = datetime.fromisoformat(time.strip())
    if isinstance(time, datetime):
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    if isinstance(time, bool) or not isinstance(time, int | float) or not math.isfinite(time):
        raise ValueError(f"{show(time)} is not a time")
    return time


def _moment(time: Any) -> datetime:
    return datetime.fromtimestamp(seconds(time), UTC)


def _distance_km(*degrees: float) -> float:
    lat, lon, other_lat, other_lon = map(math.radians, degrees)
    haversine = (
        math.sin((other_lat - lat) / 2) ** 2
        + math.cos(lat) * math.cos(other_lat) * math.sin((other_lon - lon) / 2) ** 2
    )
    return 2 * _MEAN_EARTH_RADIUS_KM * math.asin(math.sqrt(min(haversine, 1.0)))


def _round(value: Any, digits: int | None = None) -> Any:
    if digits is not None and abs(digits) > _MOST_DIGITS:
        raise OverflowError(f"a number cannot be rounded to {show(digits)} digits")
    return round(number(value), digits)


def _replace(text: str, old: str, new: str) -> str:
    if (growth := str.count(text, old) * (len(new) - len(old))) > 0:
        check_length(len(text) + growth)
    return text.replace(old, new)


def _join(parts: list[str], separator: str) -> str:
    check_length(sum(map(len, parts)) + len(separator) * (len(parts) - 1))
    return str.join(separator, parts)


def _text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else formatted(value)


_OF_ONE_NUMBER = (
    *(math.floor, math.ceil, math.sqrt, math.exp, math.log, math.log10, math.isfinite),
    *(math.sin, math.cos, math.tan, math.radians, math.degrees),
)

FUNCTIONS: dict[str, Function] = {
    **{each.__name__: Function(each) for each in _OF_ONE_NUMBER},
    "abs": Function(abs),
    "atan2": Function(math.atan2, 2, 2),
    "hypot": Function(math.hypot, 2, 3),
    "round": Function(_round, 1, 2),
    "min": Function(min, 1, 16),
    "max": Function(max, 1, 16),
    "sum": Function(sum),
    "len": Function(len),
    "int": Function(int),
    "float": Function(float),
    "bool": Function(bool),
    "str": Function(_text),
    "lower": Function(str.lower),
    "upper": Function(str.upper),
    "strip": Function(str.strip, 1, 2),
    "split": Function(str.split, 1, 2),
    "startswith": Function(str.startswith, 2, 2),
    "endswith": Function(str.endswith, 2, 2),
    "replace": Function(_replace, 3, 3),
    "join": Function(_join, 2, 2),
    "has": Function(lambda value, name: name in as_record(value), 2, 2),
    "get": Function(lambda value, *lookup: as_record(value).get(*lookup), 2, 3),
    "seconds": Function(seconds),
    "iso_time": Function(lambda time: iso_time(seconds(time))),
    "hour": Function(lambda time: _moment(time).hour),
    "weekday": Function(lambda time: _moment(time).weekday()),
    "distance_km": Function(_distance_km, 4, 4),
}
