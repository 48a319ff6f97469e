"""Distance from when the strong shaking began.

Outside a network, P picks give a direction but hardly a distance, and a large earthquake holds the
trigger on, so its S wave is never picked. The reports of peaks show it all the same.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foreshock.quakes.earth import Floats
from foreshock.quakes.model import Shaking
from foreshock.quakes.travel import Ray

SHARE = 0.5  # of the peak, at which the surge is timed
_SETTLED_S = 3.0  # of reports after the surge, before it is believed
_REPORT_S = 1.0

# How long a wave takes to grow depends on the rupture, so all stations share it.
_RISES_S = np.array([0.3, 0.8, 1.5, 2.5, 4.0, 6.5])
_PATH_RISE = 0.05  # scattering adds this share of the travel time
_EARLY_S = 2.0  # by which a surge may precede its predicted wave
_SCATTER = 0.3  # of the logarithm of a delay
_STRAY_DENSITY = 0.01  # per second
_MAX_WEIGHT = 4  # stations' worth; neighbours share their paths


@dataclass(frozen=True)
class Surge:
    """Seconds after a station's first arrival, so its clock's error cancels."""

    arrival: int  # the index of that arrival
    after_s: float
    watched_s: float


def find_surge(arrival: int, onset: float, reports: Sequence[Shaking]) -> Surge | None:
    if not reports:
        return None
    ends = [report.pick_time + report.duration_s - onset for report in reports]
    level = SHARE * max(report.pga for report in reports)
    after_s = min(end for end, report in zip(ends, reports, strict=True) if report.pga >= level)
    if max(ends) - after_s < _SETTLED_S:
        return None
    # Rounded down to a power of two, or every report would cost a new location.
    since_s = _SETTLED_S * 2 ** int(math.log2((max(ends) - after_s) / _SETTLED_S))
    return Surge(arrival, after_s - _REPORT_S / 2, after_s + since_s)


def log_likelihood(surges: Sequence[Surge], rays: Sequence[Ray], travel: Floats) -> Floats:
    """`travel` is by [..., arrival, ray]. A surge follows S, or P if S has yet to come."""
    each = np.zeros((*travel.shape[:-2], len(_RISES_S)))
    for surge in surges:
        times = travel[..., surge.arrival, :]
        lag = times[..., Ray.S] - times[..., rays[surge.arrival]]
        delay = surge.after_s - np.where(lag < surge.watched_s, lag, 0.0)
        shifted = np.maximum(delay + _EARLY_S, 0.1)[..., None]
        usual = _RISES_S + _EARLY_S + _PATH_RISE * times[..., Ray.P, None]
        density = np.exp(-0.5 * (np.log(shifted / usual) / _SCATTER) ** 2)
        each += np.log(density / (np.sqrt(2 * np.pi) * _SCATTER * shifted) + _STRAY_DENSITY)
    return np.asarray(np.log(np.exp(each * min(1, _MAX_WEIGHT / len(surges))).mean(axis=-1)))
