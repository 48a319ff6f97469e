"""When a recurring request is next made."""

from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

from foreshock.flow import Context
from foreshock.flow.blocks.background import Background
from foreshock.quakes.feeds.fdsn import FetchError
from foreshock_codegen.errors import ForeshockError

T = TypeVar("T")

_FIRST_PAUSE_S = 2.0
_LONGEST_PAUSE_S = 300.0
_LONGEST_RETRY_AFTER_S = 3600.0


class BackOff:
    def __init__(self) -> None:
        self.failures = 0

    def next_pause(self) -> float:
        self.failures += 1
        return min(_FIRST_PAUSE_S * 2.0 ** min(self.failures - 1, 16), _LONGEST_PAUSE_S)


class Chore(Generic[T]):
    """Network work that is started and collected on the flow's thread, by the flow's clock."""

    def __init__(
        self,
        context: Context,
        background: Background,
        seconds: float,
        start: Callable[[], Coroutine[Any, Any, T] | None],
        finish: Callable[[T], None],
    ) -> None:
        self._context, self._background, self._seconds = context, background, seconds
        self._start, self._finish = start, finish
        self._back_off = BackOff()
        self._running: Future[T] | None = None
        self._due = 0.0

    @property
    def is_busy(self) -> bool:
        return self._running is not None

    def hasten(self) -> None:
        """Do it now, or again after the run under way, but never cut a back-off short."""
        if not self._back_off.failures:
            self._due = 0.0
            self._context.wake()

    def tend(self) -> ForeshockError | None:
        """Returns the failure of a run that has just ended."""
        now = self._context.clock.now()
        if self._running and self._running.done():
            ended, self._running = self._running, None
            try:
                result = ended.result()
            except FetchError as error:
                asked = min(error.failure.wait_asked(now), _LONGEST_RETRY_AFTER_S)
                self._rest_until(now + max(asked, self._back_off.next_pause()))
                return error
            self._back_off.failures = 0
            self._finish(result)
        # The second test is for a clock that was set back.
        is_due = now >= self._due or self._due - now > self._seconds + _LONGEST_RETRY_AFTER_S
        if is_due and not self._running:
            self._rest_until(now + self._seconds)
            if work := self._start():
                self._running = self._background.start(work)
        return None

    def _rest_until(self, time: float) -> None:
        self._due = time
        self._context.call_at(time, self._context.wake)
