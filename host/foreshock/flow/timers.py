"""Callbacks ordered by due time, and then by the order in which they were set."""

import heapq
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(slots=True)
class Timer:
    block: str
    callback: Callable[[], object]
    due: float
    period: float | None = None
    cancelled: bool = False

    def cancel(self) -> None:
        self.cancelled = True


class Timers:
    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Timer]] = []
        self._order = itertools.count()

    def add(self, timer: Timer) -> Timer:
        if not math.isfinite(timer.due):
            raise ValueError(f"a timer cannot be due at {timer.due}")
        # Whole microseconds, like the virtual clock, or rounding could make it a step late.
        heapq.heappush(self._heap, (round(timer.due * 1e6) / 1e6, next(self._order), timer))
        return timer

    def take_due(self, now: float) -> list[Timer]:
        """Taken all at once, so a callback that sets a timer for now cannot stall the step."""
        due = []
        while self._heap and self._heap[0][0] <= now:
            due.append(heapq.heappop(self._heap)[2])
        for timer in due:
            if timer.period is not None and not timer.cancelled:
                missed = max(0, math.floor((now - timer.due + 1e-6) / timer.period))
                timer.due += (missed + 1) * timer.period
                self.add(timer)
        return due
