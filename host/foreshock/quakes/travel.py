"""Travel times through a uniform crust over a uniform mantle, and how far to trust them."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from foreshock.quakes.earth import Floats
from foreshock.quakes.model import Pick

_MOHO_KM = 35.0
_MANTLE_KM_S = 8.0


class Ray(IntEnum):
    P = 0  # direct
    PN = 1  # the first P wave: along the top of the mantle, wherever that is quicker
    S = 2


# By ray. S is picked in the P coda of a vertical channel, so it is the less exact.
_PICK_ERROR_S = np.array([0.3, 0.3, 0.5])
_SPEED_ERROR = np.array([0.03, 0.03, 0.04])


@dataclass(frozen=True)
class Crust:
    p_km_s: float
    s_km_s: float

    def lag_s(self, distance_km: float) -> float:
        """Of the S wave behind the P wave."""
        return distance_km * (1 / self.s_km_s - 1 / self.p_km_s)

    def times(self, distance_km: ArrayLike, depth_km: ArrayLike) -> Floats:
        """Seconds from the origin, with a last axis indexed by `Ray`."""
        distance, depth = np.asarray(distance_km), np.asarray(depth_km)
        in_crust = _MOHO_KM / np.maximum(depth, _MOHO_KM)
        slowness = in_crust / self.p_km_s + (1 - in_crust) / _MANTLE_KM_S
        direct = np.sqrt(distance**2 + depth**2) * slowness

        legs_km = 2 * _MOHO_KM - np.minimum(depth, _MOHO_KM)
        delay = legs_km * np.sqrt(self.p_km_s**-2 - _MANTLE_KM_S**-2)
        refracted = np.sqrt(distance**2 + np.maximum(depth - _MOHO_KM, 0) ** 2) / _MANTLE_KM_S
        first = np.where(distance > legs_km, np.minimum(direct, refracted + delay), direct)
        return np.stack([direct, first, direct * (self.p_km_s / self.s_km_s)], axis=-1)


def variance(travel_s: Floats, rays: ArrayLike = tuple(Ray)) -> Floats:
    """Of a residual, in s²: the error of the pick, and that of the speeds along its ray."""
    index = np.asarray(rays)
    return np.asarray(_PICK_ERROR_S[index] ** 2 + (_SPEED_ERROR[index] * travel_s) ** 2)


def clock_variance(picks: Iterable[Pick]) -> Floats:
    """In s². A node states a bound, which is taken for two standard deviations."""
    return np.array([(pick.clock_error / 2) ** 2 for pick in picks])
