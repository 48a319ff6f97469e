"""Positions and distances on a spherical Earth."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

RADIUS_KM = 6371.0


def unit_vectors(lat: ArrayLike, lon: ArrayLike) -> Floats:
    """Positions as [..., 3] unit vectors, which know no antimeridian and no pole."""
    phi, lam = np.radians(lat), np.radians(lon)
    return np.stack([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)], axis=-1)


def lat_lon(vector: Floats) -> tuple[float, float]:
    x, y, z = vector
    return float(np.degrees(np.arctan2(z, np.hypot(x, y)))), float(np.degrees(np.arctan2(y, x)))


def distances_km(points: Floats, others: Floats) -> Floats:
    """Great-circle distance from each unit vector of `points` to each of `others`."""
    return np.asarray(RADIUS_KM * np.arccos(np.clip(points @ others.T, -1.0, 1.0)))


def distance_km(lat: float, lon: float, other_lat: float, other_lon: float) -> float:
    return float(distances_km(unit_vectors(lat, lon), unit_vectors(other_lat, other_lon)))


def displaced(centre: Floats, east_km: ArrayLike, north_km: ArrayLike) -> Floats:
    """The unit vectors at these offsets on an azimuthal equidistant map round `centre`."""
    lam = np.arctan2(centre[1], centre[0])
    east = np.array([-np.sin(lam), np.cos(lam), 0.0])
    north = np.array([-centre[2] * east[1], centre[2] * east[0], np.hypot(*centre[:2])])
    step = (np.multiply.outer(east_km, east) + np.multiply.outer(north_km, north)) / RADIUS_KM
    angle = np.linalg.norm(step, axis=-1, keepdims=True)
    return np.asarray(np.cos(angle) * centre + np.sinc(angle / np.pi) * step)


def offset_position(lat: float, lon: float, east_km: float, north_km: float) -> tuple[float, float]:
    return lat_lon(displaced(unit_vectors(lat, lon), east_km, north_km))


def rings(inner_km: float, outer_km: float, spokes: int) -> tuple[Floats, Floats]:
    """East and north offsets on a polar grid whose cells are square and grow with the radius."""
    step = 2 * np.pi / spokes
    radii = np.exp(np.arange(np.log(outer_km), np.log(inner_km), -step))
    azimuths = np.arange(spokes) * step
    return np.outer(radii, np.sin(azimuths)).ravel(), np.outer(radii, np.cos(azimuths)).ravel()
