"""One timer that a block keeps pointed at its next deadline."""

import math
from collections.abc import Callable

from foreshock.flow.context import Context
from foreshock.flow.expression.readings import TICKS_PER_SECOND, ticks
from foreshock.flow.timers import Timer


class Alarm:
    """Rings at the earliest tick asked for, so the callback must allow for being early."""

    def __init__(self, context: Context, callback: Callable[[], object]) -> None:
        self._context = context
        self._callback = callback
        self._timer: Timer | None = None
        self._tick = math.inf

    def now(self) -> int:
        return ticks(self._context.clock.now())

    def ring_by(self, tick: float) -> None:
        if tick < self._tick:
            if self._timer:
                self._timer.cancel()
            self._tick = tick
            self._timer = self._context.call_at(max(tick, 0) / TICKS_PER_SECOND, self._ring)

    def _ring(self) -> None:
        self._timer, self._tick = None, math.inf
        self._callback()
