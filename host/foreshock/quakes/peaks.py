"""Published medians of peak horizontal motion in active shallow crust.

The whole record, and so its S wave: Boore, Stewart, Seyhan and Atkinson (2014), for an unspecified
mechanism and linear ground. The P wave alone: Cua and Heaton (2007), rock and soil averaged.
"""

import math
from typing import Literal

import numpy as np

from foreshock.quakes.earth import Floats
from foreshock.quakes.model import Phase

Measure = Literal["pga", "pgv"]

_VS30 = 560.0  # m/s; a node's ground is unknown, so the middle of site class C stands in
_USUAL_DEPTH_KM = 10.0

# e0, e4, e5, e6, Mh, c1, c2, c3, h, c, and the unit of the result in SI.
_BOORE = {
    "pga": (0.4473, 1.431, 0.05053, -0.1662, 5.5, -1.134, 0.1917, -0.008088, 4.5, -0.6, 9.80665),
    "pgv": (5.037, 1.073, -0.1536, 0.2252, 6.2, -1.243, 0.1489, -0.00344, 5.3, -0.84, 0.01),
}
# a, b, c1, c2, d, e: for rock, then for soil. Results are in cm/s² and cm/s.
_CUA = {
    "pga": ((0.72, 3.3e-3, 1.6, 1.05, 1.2, -1.06), (0.74, 3.3e-3, 2.41, 0.95, 1.26, -1.05)),
    "pgv": ((0.8, 8.4e-4, 0.76, 1.03, 1.24, -3.103), (0.84, 5.4e-4, 1.21, 0.97, 1.28, -3.13)),
}


def effective_distance_km(epicentral_km: float, depth_km: float) -> float:
    """The relations have a usual depth built in; only what exceeds it lengthens the path."""
    return math.hypot(epicentral_km, max(depth_km - _USUAL_DEPTH_KM, 0.0))


def log_peak(phase: Phase, measure: Measure, mag: Floats, distance_km: Floats) -> Floats:
    """log10 of the peak, in m/s² or m/s."""
    return (_log_p_peak if phase == "P" else _log_s_peak)(measure, mag, distance_km)


def _log_s_peak(measure: Measure, mag: Floats, distance_km: Floats) -> Floats:
    e0, e4, e5, e6, hinge, c1, c2, c3, h, c, unit = _BOORE[measure]
    above = mag - hinge
    source = e0 + np.where(above <= 0, e4 * above + e5 * above**2, e6 * above)
    reach = np.hypot(distance_km, h)
    path = (c1 + c2 * (mag - 4.5)) * np.log(reach) + c3 * (reach - 1)
    site = c * math.log(_VS30 / 760.0)
    return np.asarray((source + path + site + math.log(unit)) / math.log(10))


def _log_p_peak(measure: Measure, mag: Floats, distance_km: Floats) -> Floats:
    logs = []
    for a, b, c1, c2, d, e in _CUA[measure]:
        saturation = c1 * np.exp(c2 * (mag - 5)) * (np.arctan(mag - 5) + 1.4)
        reach = np.hypot(distance_km, 3.0) + saturation
        logs.append(a * mag - b * reach - d * np.log10(reach) + e)
    return np.asarray(np.mean(logs, axis=0) - 2)
