"""An earthquake's peak Modified Mercalli intensity, from what was felt and what is predicted."""

import math
from collections.abc import Iterable

from foreshock.quakes.magnitude import Peak
from foreshock.quakes.shaking import predicted_intensity

_LOWEST, _HIGHEST = 1.0, 10.0


def felt_intensity(pga: float, pgv: float) -> float:
    """By Worden and others (2012), averaged over acceleration (m/s²) and velocity (m/s)."""
    log_pga, log_pgv = (math.log10(max(100 * peak, 1e-6)) for peak in (pga, pgv))
    by_pga = max(1.78 + 1.55 * log_pga, -1.60 + 3.70 * log_pga)
    by_pgv = max(3.78 + 1.47 * log_pgv, 2.89 + 3.16 * log_pgv)
    return (by_pga + by_pgv) / 2


def peak_intensity(peaks: Iterable[Peak], mag: float, depth_km: float) -> float:
    """That predicted at the epicentre, unless two stations felt more. One may have been knocked."""
    felt = sorted(felt_intensity(peak.pga, peak.pgv) for peak in peaks)
    return min(max(_LOWEST, float(predicted_intensity(mag, depth_km, 0.0)), *felt[:-1]), _HIGHEST)
