"""Time as a parameter, so that the gateway runs alike on the wall clock and in a replay."""

import time
from datetime import UTC, datetime
from typing import Protocol


class Clock(Protocol):
    def now(self) -> float:
        """Seconds since 1970, UTC."""


class WallClock:
    def now(self) -> float:
        return time.time()


class VirtualClock:
    """Stands still until its owner advances it. Counts whole microseconds, so it never drifts."""

    def __init__(self, start: float) -> None:
        self._microseconds = round(start * 1e6)

    def now(self) -> float:
        return self._microseconds / 1e6

    def advance(self, seconds: float) -> None:
        self._microseconds += round(seconds * 1e6)


def iso_time(seconds: float) -> str:
    """ISO 8601 in UTC, to the millisecond."""
    moment = datetime.fromtimestamp(round(seconds, 3), UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def brief_time(seconds: float) -> str:
    """The same, without the fraction where it is zero."""
    return iso_time(seconds).replace(".000Z", "Z")
