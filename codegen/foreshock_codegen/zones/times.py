"""Time windows. Each holds its start but not its end, and counts in whole Unix seconds."""

import datetime as dt
import math
from dataclasses import astuple

from foreshock_codegen.errors import InputError
from foreshock_codegen.zones.expr import TimeTest
from foreshock_codegen.zones.points import Point, is_finite
from foreshock_codegen.zones.regions import Region

Instant = dt.datetime | dt.date | str | float
"""A number is Unix seconds, and text is ISO 8601. Without a zone, a time is in UTC."""

DAY_S = 86_400

_YEAR_1, _YEAR_10000 = -62_135_596_800, 253_402_300_800


def unix_seconds(time: Instant) -> int:
    """Rounded down."""
    if isinstance(time, str):
        try:
            time = dt.datetime.fromisoformat(time.strip())
        except ValueError:
            remedy = "Write it as in 2024-03-01T12:00:00Z."
            raise InputError(f"{time!r} is no time", remedy=remedy) from None
    if isinstance(time, dt.date):
        moment = time if isinstance(time, dt.datetime) else dt.datetime.combine(time, dt.time())
        time = moment.replace(tzinfo=moment.tzinfo or dt.UTC).timestamp()
    if not (is_finite(time) and _YEAR_1 <= time < _YEAR_10000):
        remedy = "Give a datetime, ISO 8601 text, or Unix seconds (not milliseconds)."
        raise InputError(f"{time!r} is no time", remedy=remedy)
    return math.floor(time)


class Window(Region):
    """Every place, at some times."""

    uses_time = True

    def __init__(self, start: int, end: int, period: int) -> None:
        shift = start - start % period if period else 0
        self.test = TimeTest(start - shift, end - shift, period)

    def contains(self, point: Point, time: int = 0) -> bool:
        return self.test.holds(time)

    def definition(self) -> list[object]:
        return ["window", *astuple(self.test)]


class During(Window):
    """From `start` until `end`, and again after each `every` (a timedelta, or seconds)."""

    def __init__(
        self, start: Instant, end: Instant, every: dt.timedelta | float | None = None
    ) -> None:
        first, last = unix_seconds(start), unix_seconds(end)
        if last <= first:
            raise InputError(
                f"the window from {start} to {end} is empty", remedy="End it after it starts."
            )
        super().__init__(first, last, 0 if every is None else _period_s(every, last - first))


class Daily(Window):
    """Each day from `start` until `end`, over midnight if need be. In UTC, or as "08:00+03:00"."""

    def __init__(self, start: dt.time | str, end: dt.time | str) -> None:
        first, last = _second_of_day(start), _second_of_day(end)
        if first == last:
            raise InputError(
                f"the window starts and ends at {start}", remedy='For all day, end at "24:00".'
            )
        super().__init__(first, first + ((last - first) % DAY_S or DAY_S), DAY_S)


def _period_s(every: dt.timedelta | float, length_s: int) -> int:
    seconds = every.total_seconds() if isinstance(every, dt.timedelta) else every
    if not (is_finite(seconds) and length_s <= seconds < _YEAR_10000 and seconds % 1 == 0):
        raise InputError(
            f"a window of {length_s} s can't repeat every {every}",
            remedy="Give a whole number of seconds, no less than the window's length.",
        )
    return int(seconds)


def _second_of_day(time: dt.time | str) -> int:
    """In UTC, so an offset may take it out of 0 to 86,400."""
    text = str(time).strip()
    if text.startswith("24:00"):
        return DAY_S + _second_of_day("00" + text[2:])
    try:
        clock = dt.time.fromisoformat("0" + text if text[1:2] == ":" else text)
    except ValueError:
        remedy = 'Write it as in "08:00", or "08:00+03:00" for a time that is not in UTC.'
        raise InputError(f"{text!r} is no time of day", remedy=remedy) from None
    if isinstance(time, dt.time) and time.tzinfo and time.utcoffset() is None:
        raise InputError(
            f"a daily window can't follow the clock changes of {time.tzinfo}",
            remedy='Give a fixed offset, as in "08:00+03:00".',
        )
    return unix_seconds(dt.datetime.combine(dt.date(1970, 1, 1), clock))
