"""A STAC catalogue of scenes that were never taken, with small images, for trying the archive."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pyproj
import rasterio
import shapely
from rasterio.features import geometry_mask
from scipy import ndimage
from shapely.geometry import mapping

from foreshock.archive import terrain
from foreshock.archive.footprint import from_geojson
from foreshock.clock import iso_time
from foreshock.quakes.earth import offset_position
from foreshock_codegen.cache import cached_folder, digest

_EO = "https://stac-extensions.github.io/eo/v1.1.0/schema.json"
_SAR = "https://stac-extensions.github.io/sar/v1.0.0/schema.json"
_FILE = "https://stac-extensions.github.io/file/v2.1.0/schema.json"
_SHA256_MULTIHASH = "1220"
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


@dataclass(frozen=True)
class _Scene:
    id: str
    sensor: _Sensor
    lat: float
    lon: float
    footprint: shapely.Geometry
    days: float  # after the earthquake
    cloud_percent: float
    pixels: int


def write_demo_catalogue(
    path: str | PathLike[str], lat: float, lon: float, time: float, seed: int = 0
) -> None:
    """An ItemCollection of scenes near and far from a place, from before and after `time`.

    Their GeoTIFFs go into a folder beside it.
    """
    path = Path(path)
    scenes = list(_scenes(lat, lon, np.random.default_rng(seed)))
    code = (Path(file).read_bytes() for file in (__file__, terrain.__file__))
    key = digest([repr((lat, lon, seed)), *code])
    painted = cached_folder("scenes", key, lambda folder: _paint(folder, scenes, lat, lon, seed))
    assets = path.with_name(f"{path.stem}-assets")
    shutil.copytree(painted, assets, dirs_exist_ok=True)
    features = [_feature(scene, time, assets / f"{scene.id}.tif") for scene in scenes]
    collection = {"type": "FeatureCollection", "features": features}
    path.write_text(json.dumps(collection, indent=1) + "\n", encoding="utf-8")


def _scenes(lat: float, lon: float, rng: np.random.Generator) -> Iterator[_Scene]:
    for sensor in _SENSORS:
        for number, (nearest, farthest) in enumerate(_DISTANCES_KM, 1):
            east, north = rng.uniform(nearest, farthest) * _direction(rng.uniform(0, 2 * np.pi))
            centre = offset_position(lat, lon, east, north)
            yield _Scene(
                f"synthetic-{sensor.name}-{number:02}",
                sensor,
                *centre,
                footprint=_square(*centre, sensor.side_km, rng),
                days=rng.uniform(0.1, 6) if number % 2 else -rng.uniform(1, 200),
                cloud_percent=round(100 * rng.beta(0.6, 2.4), 1),
                pixels=384 if farthest <= 50 else 128,
            )


def _paint(folder: Path, scenes: list[_Scene], lat: float, lon: float, seed: int) -> None:
    land, rng = terrain.Terrain(seed), np.random.default_rng(seed)
    local = pyproj.Proj(proj="aeqd", lat_0=lat, lon_0=lon, units="km")
    for scene in scenes:
        utm = f"EPSG:{(32601 if scene.lat >= 0 else 32701) + int((scene.lon + 180) % 360 // 6)}"
        project = pyproj.Proj(utm)
        corners = np.column_stack(project(*shapely.get_coordinates(scene.footprint).T))
        outline = shapely.MultiPoint(corners).convex_hull
        west, south, east, north = outline.bounds
        xs, ys = np.meshgrid(np.linspace(west, east, 5), np.linspace(north, south, 5))
        coarse = local(*project(xs, ys, inverse=True))
        places = [ndimage.zoom(each, scene.pixels / 5, order=1) for each in coarse]
        bands = (
            land.radar(places[0], places[1], scene.days > 0, rng)
            if scene.sensor.radar_mode
            else land.optical(places[0], places[1], scene.days > 0, scene.cloud_percent, scene.days)
        )
        across, down = (east - west) / scene.pixels, (south - north) / scene.pixels
        transform = rasterio.Affine(across, 0, west, 0, down, north)
        bands[:, geometry_mask([outline], bands.shape[1:], transform)] = 0
        _write(folder / f"{scene.id}.tif", bands, utm, transform)


def _write(file: Path, bands: np.ndarray, crs: str, transform: object) -> None:
    count, height, width = bands.shape
    options = {"nodata": 0, "tiled": True, "blockxsize": 128, "blockysize": 128}
    packing = {"compress": "deflate", "predictor": 2, "zlevel": 1}
    with rasterio.open(
        file, "w", "GTiff", width, height, count, crs, transform, bands.dtype, **options, **packing
    ) as raster:
        raster.write(bands)


def _direction(azimuth: float) -> np.ndarray:
    return np.array([np.sin(azimuth), np.cos(azimuth)])


def _square(lat: float, lon: float, side_km: float, rng: np.random.Generator) -> shapely.Geometry:
    heading = np.radians(rng.choice([-12, 12]))  # a polar orbit, going north or south
    azimuths = heading + np.radians([45, 135, 225, 315])
    corners = [offset_position(lat, lon, *(side_km / np.sqrt(2) * _direction(a))) for a in azimuths]
    outline = shapely.Polygon(np.round(corners, 5)[:, ::-1])
    return shapely.orient_polygons(from_geojson(mapping(outline)))


def _feature(scene: _Scene, time: float, image: Path) -> dict[str, Any]:
    sensor, footprint = scene.sensor, scene.footprint
    properties: dict[str, Any] = {
        "datetime": iso_time(time + scene.days * 86_400),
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
        properties["eo:cloud_cover"] = scene.cloud_percent
    return {
        "type": "Feature",
        "stac_version": "1.0.0",
        "stac_extensions": [_SAR if sensor.radar_mode else _EO, _FILE],
        "id": scene.id,
        "geometry": json.loads(shapely.to_geojson(footprint)),
        "bbox": _bbox(footprint),
        "properties": properties,
        "links": [],
        "assets": {"image": _asset(image, "data" if sensor.radar_mode else "visual")},
    }


def _asset(image: Path, role: str) -> dict[str, Any]:
    content = image.read_bytes()
    return {
        "href": quote(f"./{image.parent.name}/{image.name}"),
        "type": "image/tiff; application=geotiff",
        "roles": [role],
        "file:size": len(content),
        "file:checksum": _SHA256_MULTIHASH + hashlib.sha256(content).hexdigest(),
    }


def _bbox(footprint: shapely.Geometry) -> list[float]:
    """Across the antimeridian, west is the greater."""
    bounds = shapely.bounds(shapely.get_parts(footprint))
    west, east = bounds[:, 0].max(), bounds[:, 2].min()
    return [west, bounds[:, 1].min(), east, bounds[:, 3].max()]
