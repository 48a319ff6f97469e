"""Whether a block is up, and when to try it again if it is not."""

import math

from foreshock.flow.spec import RestartSpec


class Health:
    """An outage runs from a failure to the opening after which the block works again."""

    def __init__(self) -> None:
        self.policy = RestartSpec()
        self.up = False
        self.retry_at = math.inf
        self.streak = 0  # Calls that have failed in a row.
        self.failed_at: float | None = None  # The start of an outage not yet known to be over.
        self._opened_at = 0.0
        self._pause = 0.0

    def opened(self, now: float) -> None:
        self.up, self.retry_at, self.streak, self._opened_at = True, math.inf, 0, now

    def failed(self, now: float) -> None:
        if self.failed_at is None:
            self.failed_at = now
        self._pause = min(max(2 * self._pause, self.policy.first_s), self.policy.longest_s)
        # Whole microseconds, like the virtual clock.
        self.retry_at = round((now + self._pause) * 1e6) / 1e6

    def has_lasted(self, now: float) -> bool:
        """For a block with nothing to do, staying up is the only proof of repair."""
        return self.up and now - self._opened_at >= self.policy.longest_s

    def outage(self, now: float) -> float:
        if self.failed_at is None:
            return 0.0
        return max(0.0, (self._opened_at if self.up else now) - self.failed_at)

    def repaired(self) -> None:
        self.failed_at, self._pause = None, 0.0
