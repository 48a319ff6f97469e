"""Magnitude from peak motions, by the envelope relations of Cua and Heaton (2007).

    log10 Y = a M - b (R + C) - d log10(R + C) + e,    C = c1 exp(c2 (M - 5)) (atan(M - 5) + 1.4)

Y is horizontal, in cm/s² or cm/s. The ground under a node is unknown, so rock and soil are averaged.
"""

from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

import numpy as np
from scipy.special import log_ndtr

from foreshock.quakes.earth import Floats
from foreshock.quakes.model import Phase

# a, b, c1, c2, d, e: for rock, then for soil.
_COEFFICIENTS = {
    ("P", "pga"): [(0.72, 3.3e-3, 1.6, 1.05, 1.2, -1.06), (0.74, 3.3e-3, 2.41, 0.95, 1.26, -1.05)],
    ("P", "pgv"): [
        (0.8, 8.4e-4, 0.76, 1.03, 1.24, -3.103),
        (0.84, 5.4e-4, 1.21, 0.97, 1.28, -3.13),
    ],
    ("S", "pga"): [
        (0.733, 7.216e-4, 1.16, 0.96, 1.48, -0.4202),
        (0.709, 2.3878e-3, 1.722, 0.956, 1.4386, -0.024525),
    ],
    ("S", "pgv"): [
        (0.861988, 5.578e-4, 0.8386, 0.98, 1.3676, -2.58053),
        (0.88649, 8.4e-4, 1.39, 0.95, 1.4729, -2.2498),
    ],
}
# Their scatter of about 0.3 in log10, split between what all stations of one earthquake share
# and what they do not, as in Boore, Stewart, Seyhan and Atkinson (2014).
_BETWEEN_EVENTS = 0.15
_WITHIN_EVENT = 0.27
_FREEDOM = 5.0  # of Student's t, so that one knocked sensor does not set the magnitude
_MIN_PGV = 1e-3  # m/s; below it, integrated MEMS noise is much of the peak
_MAX_STATIONS = 20

_MAGS = np.arange(1.0, 9.5, 0.05)
# Peaks saturate, so they cannot rule out a giant; its rarity must.
_PRIOR = -0.5 * (np.maximum(_MAGS - 7.0, 0) / 0.7) ** 2
_EVENT_TERMS = np.linspace(-2.5, 2.5, 15)  # in standard deviations


class Coverage(Enum):
    """How much of the wave train a peak was taken from."""

    P_ONLY = auto()
    PART_OF_S = auto()
    PAST_S = auto()


@dataclass(frozen=True)
class Peak:
    distance_km: float  # from the hypocentre
    pga: float  # m/s²
    pgv: float  # m/s
    coverage: Coverage


def log_peak(phase: Phase, measure: str, mag: Floats | float, distance_km: Floats) -> Floats:
    """log10 of the median "pga" in m/s² or "pgv" in m/s."""
    total = np.zeros(1)
    for a, b, c1, c2, d, e in _COEFFICIENTS[phase, measure]:
        reach = distance_km + c1 * np.exp(c2 * (mag - 5)) * (np.arctan(mag - 5) + 1.4)
        total = total + a * mag - b * reach - d * np.log10(reach) + e
    return total / 2 - 2


@lru_cache(maxsize=16)
def estimate_magnitude(
    peaks: tuple[Peak, ...], uncertainty_km: float
) -> tuple[float, float] | None:
    """The median and the 90th percentile of the magnitude; None without a peak."""
    usable = sorted((peak for peak in peaks if peak.pga > 0), key=lambda peak: peak.distance_km)
    usable = usable[:_MAX_STATIONS]
    if not usable:
        return None
    # An error in the distance, of which `uncertainty_km` is about two deviations, is shared too.
    mislocation = 1.4 * np.log10(1 + 0.5 * uncertainty_km / usable[len(usable) // 2].distance_km)
    event_terms = _EVENT_TERMS * np.hypot(_BETWEEN_EVENTS, mislocation)

    log_p = _PRIOR[:, None] - 0.5 * _EVENT_TERMS**2
    for phase, group, is_bound in _evidence(usable):
        log_p = log_p + _log_likelihood(phase, group, is_bound, event_terms)
    mass = np.exp(log_p - log_p.max()).sum(axis=1)
    median, upper = np.interp([0.5, 0.9], (mass.cumsum() - mass / 2) / mass.sum(), _MAGS)
    return float(median), float(upper)


def _evidence(peaks: list[Peak]) -> list[tuple[Phase, list[Peak], bool]]:
    """Groups of peaks, the wave each is compared with, and whether it is only a lower bound."""
    early, partial, whole = ([p for p in peaks if p.coverage is each] for each in Coverage)
    if len(whole) >= 3:
        return [("S", whole, False), ("S", early + partial, True)]
    return [("S", whole, False), ("P", early, False), ("S", partial, bool(whole or early))]


def _log_likelihood(phase: Phase, peaks: list[Peak], is_bound: bool, event_terms: Floats) -> Floats:
    """By [magnitude, event term]."""
    total = np.zeros((len(_MAGS), len(event_terms)))
    readings = {
        "pga": [(peak.distance_km, peak.pga) for peak in peaks],
        "pgv": [(peak.distance_km, peak.pgv) for peak in peaks if peak.pgv >= _MIN_PGV],
    }
    for measure, pairs in readings.items():
        if not pairs:
            continue
        distances, values = np.array(pairs).T
        excess = np.log10(values) - log_peak(phase, measure, _MAGS[:, None], distances)
        z = (excess[:, None, :] - event_terms[:, None]) / _WITHIN_EVENT
        if is_bound:
            total += log_ndtr(-np.minimum(z, 2.5)).sum(axis=-1)
        else:
            total -= (_FREEDOM + 1) / 2 * np.log1p(z**2 / _FREEDOM).sum(axis=-1)
    return total / 2  # a station's two peaks are far from independent
