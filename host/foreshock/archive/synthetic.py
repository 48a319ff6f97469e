"""A STAC catalogue of scenes that were never taken, for trying the ranking."""

import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry import mapping

from foreshock.archive.footprint import from_geojson
from foreshock.clock import iso_time
from foreshock.quakes.earth import offset_position

_EO = "https://stac-extensions.github.io/eo/v1.1.0/schema.json"
_SAR = "https://stac-extensions.github.io/sar/v1.0.0/schema.json"
_DISTANCES_KM = ((0, 50),) * 6 + ((50, 220),) * 5 + ((900, 3000),) * 4  # one scene a sensor in each


@dataclass(frozen=True)
class _Sensor:
    name: str
    side_km: float
    gsd: float
    radar_mode: str | None = None


_SENSORS = (
    _Sensor("optical-fine", 16, 0.5),
    _Sensor("optical-wide", 100, 10),
    _Sensor("radar-spot", 8, 1, "SPOTLIGHT"),
    _Sensor("radar-strip", 60, 5, "STRIPMAP"),
)


def write_demo_catalogue(
    path: str | PathLike[str], lat: float, lon: float, time: float, seed: int = 0
) -> None:
    """An ItemCollection of scenes near and far from a place, from before and after `time`."""
    rng = np.random.default_rng(seed)
    features = []
    for sensor in _SENSORS:
        for number, (nearest, farthest) in enumerate(_DISTANCES_KM, 1):
            east, north = rng.uniform(nearest, farthest) * _direction(rng.uniform(0, 2 * np.pi))
            footprint = _square(*offset_position(lat, lon, east, north), sensor.side_km, rng)
            days = rng.uniform(0.1, 6) if number % 2 else -rng.uniform(1, 200)
            features.append(_feature(sensor, number, footprint, time + days * 86_400, rng))
    collection = {"type": "FeatureCollection", "features": features}
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(collection, indent=1) + "\n", encoding="utf-8")


def _direction(azimuth: float) -> np.ndarray:
    return np.array([np.sin(azimuth), np.cos(azimuth)])


def _square(lat: float, lon: float, side_km: float, rng: np.random.Generator) -> shapely.Geometry:
    heading = np.radians(rng.choice([-12, 12]))  # a polar orbit, going north or south
    azimuths = heading + np.radians([45, 135, 225, 315])
    corners = [offset_position(lat, lon, *(side_km / np.sqrt(2) * _direction(a))) for a in azimuths]
    outline = shapely.Polygon(np.round(corners, 5)[:, ::-1])
    return shapely.orient_polygons(from_geojson(mapping(outline)))


def _feature(
    sensor: _Sensor, number: int, footprint: shapely.Geometry, time: float, rng: np.random.Generator
) -> dict[str, Any]:
    properties: dict[str, Any] = {
        "datetime": iso_time(time),
        "description": "Synthetic: no such scene was taken.",
        "foreshock:synthetic": True,
        "platform": f"synthetic-{sensor.name}",
        "gsd": sensor.gsd,
    }
    if sensor.radar_mode:
        properties["sar:instrument_mode"] = sensor.radar_mode
        properties["sar:frequency_band"] = "X"
        properties["sar:polarizations"] = ["VV"]
        properties["sar:product_type"] = "GRD"
    else:
        properties["eo:cloud_cover"] = round(100 * rng.beta(0.6, 1.4), 1)
    return {
        "type": "Feature",
        "stac_version": "1.0.0",
        "stac_extensions": [_SAR if sensor.radar_mode else _EO],
        "id": f"synthetic-{sensor.name}-{number:02}",
        "geometry": json.loads(shapely.to_geojson(footprint)),
        "bbox": _bbox(footprint),
        "properties": properties,
        "links": [],
        "assets": {},
    }


def _bbox(footprint: shapely.Geometry) -> list[float]:
    """Across the antimeridian, west is the greater."""
    bounds = shapely.bounds(shapely.get_parts(footprint))
    west, east = bounds[:, 0].max(), bounds[:, 2].min()
    return [west, bounds[:, 1].min(), east, bounds[:, 3].max()]
