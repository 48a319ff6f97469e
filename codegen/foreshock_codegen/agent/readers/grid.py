"""Put readings at any times onto rows with equal steps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Seconds = NDArray[np.float64]
Indexes = NDArray[np.intp]

_JITTER = 0.25  # Of a step.
_MEAN_MONTH_S = 2_629_746
_USUAL_STEPS_S = np.array(
    [
        *(0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5),
        *(unit * count for unit in (1, 60) for count in (1, 2, 3, 5, 6, 10, 15, 20, 30)),
        *(3600 * hours for hours in (1, 2, 3, 4, 6, 8, 12, 24, 7 * 24)),
        _MEAN_MONTH_S,
    ]
)


@dataclass(frozen=True)
class Grid:
    origin: float
    step_s: float

    def nearest(self, times: Seconds) -> Indexes:
        return np.rint((times - self.origin) / self.step_s).astype(np.intp)

    def at_or_after(self, times: Seconds) -> Indexes:
        return np.ceil(np.round((times - self.origin) / self.step_s, 4)).astype(np.intp)

    def time_of(self, rows: Indexes) -> Seconds:
        return self.origin + self.step_s * rows

    def strays(self, times: Seconds) -> Indexes:
        """Which times are too far from every row to be put down to a clock's jitter."""
        error = np.abs(times - self.time_of(self.nearest(times)))
        return np.flatnonzero(error > _JITTER * self.step_s)


def fit_grid(times: Seconds, sensors: Indexes) -> Grid | None:
    """The grid that leaves the fewest strays, or None if no sensor has two times."""
    order = np.lexsort((times, sensors))
    gaps = np.round(np.diff(times[order])[np.diff(sensors[order]) == 0], 6)
    gaps = gaps[gaps > 0]
    if not len(gaps):
        return None
    lengths, counts = np.unique(gaps, return_counts=True)
    commonest = float(lengths[counts.argmax()])
    # With jitter, the commonest gap is only near the step that the logger was set to.
    usual = float(_USUAL_STEPS_S[np.abs(np.log(_USUAL_STEPS_S / commonest)).argmin()])
    distinct = np.unique(times)
    grids = [_in_phase(distinct, step) for step in (commonest, usual)]
    return min(grids, key=lambda grid: (len(grid.strays(distinct)), _spread(grid, distinct)))


def _in_phase(times: Seconds, step_s: float) -> Grid:
    rough = Grid(float(times[0]), step_s)
    return Grid(rough.origin + float(np.median(_errors(rough, times))), step_s)


def _errors(grid: Grid, times: Seconds) -> Seconds:
    return times - grid.time_of(grid.nearest(times))


def _spread(grid: Grid, times: Seconds) -> float:
    return round(float(np.abs(_errors(grid, times)).mean()), 4)
