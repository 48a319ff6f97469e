"""Predicted shaking, as Modified Mercalli intensity, in active shallow crust.

Intensity follows Allen, Wald and Worden (2012), fitted for M5 to M7.9 within 300 km; rupture length
follows Wells and Coppersmith (1994).
"""

import numpy as np
from numpy.typing import ArrayLike

from foreshock.quakes.earth import Floats

DEFAULT_DEPTH_KM = 10.0  # what agencies assume when they cannot tell

# Ruptures to average over: their angles to the site, and the share of each that runs towards it.
_ANGLES = (np.arange(6)[:, None] + 0.5) * (np.pi / 2) / 6
_SHARES = (np.arange(5) + 0.5) / 5


def rupture_length_km(mag: float) -> float:
    return float(10 ** (-3.22 + 0.69 * mag))


def intensity_near_rupture(mag: float, rupture_distance_km: ArrayLike) -> Floats:
    reach = np.hypot(rupture_distance_km, 1 + 0.813 * np.exp(mag - 5))
    return np.asarray(3.950 + 0.913 * mag - 1.107 * np.log(reach))


def predicted_intensity(mag: float, depth_km: float | None, distance_km: ArrayLike) -> Floats:
    """At these distances from the epicentre, averaged over the ways that the rupture may lie."""
    depth = DEFAULT_DEPTH_KM if depth_km is None else max(depth_km, 0.0)
    distance = np.asarray(distance_km)[..., None, None]
    past_end = np.maximum(distance * np.cos(_ANGLES) - _SHARES * rupture_length_km(mag), 0.0)
    rupture_distance = np.sqrt(past_end**2 + (distance * np.sin(_ANGLES)) ** 2 + depth**2)
    return np.asarray(intensity_near_rupture(mag, rupture_distance).mean(axis=(-2, -1)))


def shaken_radius_km(mag: float, intensity: float) -> float:
    """A distance from the epicentre beyond which `intensity` is not predicted."""
    return float(np.exp((3.950 + 0.913 * mag - intensity) / 1.107)) + rupture_length_km(mag)
