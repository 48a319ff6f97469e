"""Percentiles of a time, from its Laplace transform.

The chance of exceeding t, damped, is a Fourier series on a window, summed with Euler's weights
(Abate and Whitt, 1995). One set of points serves the whole upper half of the window.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from foreshock.queueing.levels import Array, Complex

Transform = Callable[[Complex], Complex]

_DAMPING = 9.0  # Later windows leak in by exp(-2 * this); rounding grows by exp(this).
_PLAIN_TERMS, _TAPERED_TERMS = 40, 56
_TAPER = np.cumsum(
    [math.comb(_TAPERED_TERMS, k) / 2**_TAPERED_TERMS for k in range(_TAPERED_TERMS)]
)
_WEIGHTS = np.concatenate([[0.5], np.ones(_PLAIN_TERMS - 1), _TAPER[::-1]])
_POINTS: Complex = np.asarray(_DAMPING + 1j * np.pi * np.arange(len(_WEIGHTS)), np.complex128)
_MOST_WINDOWS = 60


def percentiles(transform: Transform, mean: float, shares: Sequence[float]) -> list[float]:
    """The times within which these shares of jobs are done."""
    window = 5.5 * mean  # Holds both the 95th and the 99th percentile of an exponential time.
    terms = _terms(transform, window)
    times = []
    for share in shares:
        for _ in range(_MOST_WINDOWS):
            place = _crossing(terms, 1 - share)
            time = place * window
            if 0.5 <= place < 1:
                break
            window *= 1.9 if place >= 1 else 1.25 * place
            terms = _terms(transform, window)
        times.append(time)
    return times


def _terms(transform: Transform, window: float) -> Complex:
    return np.asarray(_WEIGHTS * (1 - transform(_POINTS / window)) / _POINTS)


def _crossing(terms: Complex, chance: float) -> float:
    """Where in the window, from 0.1 to 1, the chance of taking longer last falls to `chance`."""
    low, high = 0.1, 1.0
    for _ in range(8):
        places: Array = np.linspace(low, high, 17)
        above = np.flatnonzero((np.exp(np.outer(places, _POINTS)) @ terms).real > chance)
        if not above.size:
            return low
        if above[-1] == len(places) - 1:
            return high
        low, high = float(places[above[-1]]), float(places[above[-1] + 1])
    return (low + high) / 2
