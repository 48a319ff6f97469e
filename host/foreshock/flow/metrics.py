"""What the engine measures, in constant memory."""

from collections import deque
from dataclasses import dataclass

PEAK_WINDOW = 1.0  # Seconds on the engine's clock.
_SLOTS = 10  # The window slides by a tenth of its length.


@dataclass(frozen=True)
class BlockMetrics:
    """A job is a packet handled or polled, a timer fired, or a flush. Times are CPU seconds."""

    packets_in: int
    packets_out: int
    failures: int
    last_failure: str | None
    longest_queue: int
    jobs: int
    busy: float
    service_mean: float
    service_variance: float
    arrival_rate: float  # Jobs a second on the engine's clock, over the whole run.
    peak_rate: float  # The same, in the busiest PEAK_WINDOW.


@dataclass(frozen=True)
class FlowMetrics:
    elapsed: float  # Seconds on the engine's clock.
    blocks: dict[str, BlockMetrics]
    wires: dict[str, int]  # Packets sent, by "block.pin -> block.pin".


class Moments:
    """Running mean and variance, by Welford's method."""

    def __init__(self) -> None:
        self.count = 0
        self.mean = 0.0
        self._squares = 0.0

    def add(self, value: float, times: int) -> None:
        self.count += times
        deviation = value - self.mean
        self.mean += deviation * times / self.count
        self._squares += deviation * (value - self.mean) * times

    @property
    def variance(self) -> float:
        return max(0.0, self._squares / self.count) if self.count else 0.0


class PeakRate:
    """The most events a second that any window has held."""

    def __init__(self) -> None:
        self.peak = 0.0
        self._slots: deque[list[int]] = deque()  # [slot number, events], oldest first.
        self._events = 0

    def add(self, now: float, events: int) -> None:
        slot = int(now * _SLOTS / PEAK_WINDOW)
        slots = self._slots
        if not slots or slots[-1][0] != slot:
            while slots and not 0 <= slot - slots[0][0] < _SLOTS:
                self._events -= slots.popleft()[1]
            slots.append([slot, 0])
        slots[-1][1] += events
        self._events += events
        self.peak = max(self.peak, self._events / PEAK_WINDOW)
