"""Seeded networks and earthquakes, from tiny to dense, anywhere on the globe."""

import numpy as np

from foreshock.quakes.earth import distance_km, offset_position
from foreshock.quakes.model import Station
from foreshock.quakes.synthetic import Source
from tests.quakes.nodes import stray_picks, synthetic_messages

ORIGIN = 1_700_000_000.0
START = ORIGIN - 40


def scatter(lat, lon, count, radius_km, rng):
    reach, azimuth = radius_km * np.sqrt(rng.random(count)), rng.uniform(0, 2 * np.pi, count)
    offsets = zip(reach * np.sin(azimuth), reach * np.cos(azimuth), strict=True)
    return [Station(f"n{i}", *offset_position(lat, lon, *at)) for i, at in enumerate(offsets)]


def scenario(seed, count, radius_km, offset_km, stray_every_s=300):
    """An earthquake `offset_km` from the middle of a network; a third lie at 180°."""
    rng = np.random.default_rng([seed, count])
    lat, lon = rng.uniform(-70, 70), rng.uniform(-180, 180) if seed % 3 else 179.95
    stations = scatter(lat, lon, count, radius_km, rng)
    azimuth = rng.uniform(0, 2 * np.pi)
    epicentre = offset_position(lat, lon, offset_km * np.sin(azimuth), offset_km * np.cos(azimuth))
    source = Source(ORIGIN, *epicentre, rng.uniform(4, 20), rng.uniform(5.5, 7.6))
    messages = synthetic_messages(stations, [source], START, 130, seed)
    return source, messages + stray_picks(stations, START, 130, stray_every_s, rng)


def error_km(event, source):
    return distance_km(event.lat, event.lon, source.lat, source.lon)
