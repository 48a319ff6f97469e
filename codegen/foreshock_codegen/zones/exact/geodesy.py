"""What the readers need to know about the ellipsoid, and bounds on distances over it."""

import math

import numpy as np

from foreshock_codegen.zones.exact.layout import Floats
from foreshock_codegen.zones.normal import Disc
from foreshock_codegen.zones.plane import WGS84

_LEAST_CURVATURE_RADIUS_M = WGS84.b**2 / WGS84.a
_MOST_CURVATURE_RADIUS_M = WGS84.a**2 / WGS84.b
_SERIES_TERMS = 6
# More than a reader and the interpreter differ by, so the boundary falls on its proper side.
_SLACK_M = 2e-7
# Covers the slack and all rounding, wherever a bound is used in place of the geodesic.
_MARGIN_M = 1e-6


def series() -> list[float]:
    """Coefficients in u of sqrt(1 + u), then of (2 - f) / (1 + (1 - f) sqrt(1 + u)).

    With u = k² sin² σ these are the integrands of length and longitude, equations 7 and 8 of
    Karney, "Algorithms for geodesics" (2013). Since u < 0.007, six terms leave under 10 nm.
    """  # noqa: RUF002
    root = [1.0]
    for n in range(1, _SERIES_TERMS):
        root.append(root[-1] * (1.5 - n) / n)
    share = (1 - WGS84.f) / (2 - WGS84.f)
    reciprocal = [1.0]
    for n in range(1, _SERIES_TERMS):
        reciprocal.append(-share * sum(root[k] * reciprocal[n - k] for k in range(1, n + 1)))
    return root + reciprocal


def disc_operands(disc: Disc) -> list[float]:
    """A geodesic is no longer than the arc over its chord on the ellipsoid's tightest circle of
    curvature, and no shorter than the arc on its widest. Those arcs give the two chords."""
    lat = math.radians(disc.lat)
    sine, cosine = (1 - WGS84.f) * math.sin(lat), math.cos(lat)
    norm = math.hypot(sine, cosine)
    near = max(_chord_m(disc.radius_m, _LEAST_CURVATURE_RADIUS_M) - _MARGIN_M, 0)
    far = _chord_m(disc.radius_m, _MOST_CURVATURE_RADIUS_M) + _MARGIN_M
    limit = disc.radius_m + (_SLACK_M if disc.closed else -_SLACK_M)
    return [float(disc.lon), sine / norm, cosine / norm, near**2, far**2, limit]


def disc_bounds(disc: Disc) -> tuple[float, float, float, float]:
    """West, south, east and north of a box that holds the disc."""
    reach_m = disc.radius_m + _MARGIN_M
    rise = math.degrees(reach_m / _LEAST_CURVATURE_RADIUS_M)
    south, north = max(disc.lat - rise, -90), min(disc.lat + rise, 90)
    run = math.degrees(reach_m / (WGS84.a * math.cos(math.radians(max(-south, north)))))
    if abs(disc.lon) + run >= 180:
        return -180, south, 180, north
    return disc.lon - run, south, disc.lon + run, north


def cell_reach_m(lat: Floats, half: float) -> Floats:
    """A bound on the distance from `lat` to any point within `half` degrees on both axes."""
    widest = np.cos(np.radians(np.maximum(np.abs(lat) - half, 0)))
    reach: Floats = _MOST_CURVATURE_RADIUS_M * math.radians(half) * np.hypot(1, widest)
    return reach + _MARGIN_M


def _chord_m(arc_m: float, radius_m: float) -> float:
    return 2 * radius_m * math.sin(min(arc_m / (2 * radius_m), math.pi / 2))
