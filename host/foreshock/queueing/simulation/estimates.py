"""Figures and their 95% intervals, from the means of long consecutive batches."""

from dataclasses import dataclass

import numpy as np

from foreshock.queueing.simulation.engine import Array

BATCHES = 32
_STUDENT = 2.0395  # The 97.5th percentile of t with BATCHES - 1 degrees of freedom.


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2


def mean(batches: Array) -> Estimate:
    value, margin = float(batches.mean()), _margin(batches)
    return Estimate(value, max(value - margin, 0.0), value + margin)


def ratio(above: Array, below: Array) -> Estimate | None:
    if not below.any():
        return None
    value = above.sum() / below.sum()
    return mean(value + (above - value * below) / below.mean())


def percentile(bins: Array, edges: Array, share: float) -> Estimate | None:
    """Woodruff's interval: that of the share of jobs below the figure, turned back into times."""
    jobs = bins.sum(axis=1)
    if not jobs.any():
        return None
    below = bins.sum(axis=0).cumsum() / jobs.sum()
    middle = int(below.searchsorted(share))
    margin = _margin(bins[:, : middle + 1].sum(axis=1) - below[middle] * jobs) / jobs.mean()
    low, high = below.searchsorted([share - margin, min(share + margin, 1.0)])
    value = (edges[middle] + edges[middle + 1]) / 2
    return Estimate(float(value), float(edges[low]), float(edges[high + 1]))


def _margin(batches: Array) -> float:
    return float(_STUDENT * batches.std(ddof=1) / np.sqrt(BATCHES))
