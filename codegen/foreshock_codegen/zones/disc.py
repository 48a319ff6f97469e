"""Polygons just inside and just outside a geodesic disc, with a bounded error."""

import math

import numpy as np
from shapely.geometry.base import BaseGeometry

from foreshock_codegen.zones.plane import NOTHING, WGS84, WORLD, Floats, fold

# Up to this length every geodesic is a shortest path, so their ends trace the circle.
_LONGEST_RADIUS_M = math.pi * WGS84.b
# The largest radius of curvature of the ellipsoid, found at the poles.
_CURVATURE_RADIUS_M = WGS84.a**2 / WGS84.b
# Far above the 15 nm to which pyproj solves a geodesic.
_LEAST_TOLERANCE_M = 1e-4


def disc_around(lat: float, lon: float, radius_m: float, precision: float) -> BaseGeometry:
    """A polygon that holds the whole disc."""
    tolerance_m = _tolerance_m(radius_m, precision)
    if radius_m + 2 * tolerance_m >= _LONGEST_RADIUS_M:
        return WORLD
    return _trace(lat, lon, radius_m + tolerance_m, tolerance_m)


def disc_inside(lat: float, lon: float, radius_m: float, precision: float) -> BaseGeometry:
    """A polygon that the disc holds."""
    radius_m = min(radius_m, _LONGEST_RADIUS_M - 1000)
    tolerance_m = _tolerance_m(radius_m, precision)
    if radius_m <= 2 * tolerance_m:
        return NOTHING
    return _trace(lat, lon, radius_m - tolerance_m, tolerance_m)


def _tolerance_m(radius_m: float, precision: float) -> float:
    return max(precision * min(radius_m, _LONGEST_RADIUS_M - radius_m), _LEAST_TOLERANCE_M)


def _trace(lat: float, lon: float, radius_m: float, tolerance_m: float) -> BaseGeometry:
    """A polygon whose edges stay within `tolerance_m` of the circle."""
    east = eastern_half(lat, radius_m, tolerance_m)
    # An end that lies on the opposite meridian has passed over its pole.
    north = [(180.0, 90.0)] if east[0, 0] > 90 else []
    south = [(180.0, -90.0)] if east[-1, 0] > 90 else []
    half = np.vstack([*north, east, *south])
    ring = np.vstack([half, half[::-1] * (-1, 1)])
    ring[:, 0] += lon
    # Both ends of a full turn must round alike, or a crack opens between them.
    turns = np.concatenate([half[:, 0] == 180, np.zeros(len(half))])
    ring[turns == 1, 0] = lon - 180
    return fold(ring, turns)


def eastern_half(lat: float, radius_m: float, tolerance_m: float) -> Floats:
    """(lon, lat) from north to south, for a centre on the prime meridian."""
    azimuths = np.linspace(0.0, 180.0, 9)
    while True:
        ones = np.ones_like(azimuths)
        lons, lats, _ = WGS84.fwd(0 * ones, lat * ones, azimuths, radius_m * ones)
        points = np.column_stack([np.abs(lons), lats])
        coarse = _chord_error_m(points, radius_m) > tolerance_m
        if not coarse.any():
            return points
        azimuths = np.union1d(azimuths, (azimuths[:-1] + azimuths[1:])[coarse] / 2)


def _chord_error_m(points: Floats, radius_m: float) -> Floats:
    """For each edge, a bound on how far it strays from the circle that its ends lie on.

    Along an edge, the distance from the centre changes no faster than the edge runs, and strays
    by at most an eighth of its second derivative. That has one term for the bend of the circle,
    and one for the bend of a line that is straight in longitude and latitude.
    """
    lon, lat = np.radians(points).T
    run, rise = np.abs(np.diff(lon)), np.abs(np.diff(lat))
    widest = np.minimum(np.cos(lat[:-1]) + rise, 1)
    length = _CURVATURE_RADIUS_M * np.hypot(run * widest, rise)
    room = min(radius_m, _LONGEST_RADIUS_M - radius_m) - length / 2
    circle_bend = np.divide(length**2, room, out=np.full_like(room, np.inf), where=room > 0)
    edge_bend = _CURVATURE_RADIUS_M * (run**2 * widest + 2 * run * rise + rise**2)
    error: Floats = np.minimum(length / 2, (circle_bend + edge_bend) / 8)
    return error
