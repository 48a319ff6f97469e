"""Areas as shapes in longitude and latitude, cut at the antimeridian."""

from pathlib import Path
from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

from foreshock.quakes.earth import distances_km, unit_vectors
from foreshock_codegen.errors import InputError
from foreshock_codegen.zones import (
    KM,
    AnyOf,
    Circle,
    Model,
    Point,
    Region,
    Result,
    Within,
    load_model,
)
from foreshock_codegen.zones.expr import Or, bracket
from foreshock_codegen.zones.normal import normalise
from foreshock_codegen.zones.readers.geometry import Geometry

_PRECISION = 1e-3  # of a circle's radius
_RIM_STEP_DEGREES = 0.02


def circle(lat: float, lon: float, km: float) -> BaseGeometry:
    return _area_of(Within(Circle(Point(lat, lon), km * KM), Result("circle")))


def read_area(path: Path) -> BaseGeometry:
    """All the zones of a zones file. Time windows count as open."""
    area = _area_of(load_model(path))
    if area.is_empty:
        raise InputError("it covers no area", file=path, remedy="Add a polygon or a circle.")
    return area


def from_geojson(document: dict[str, Any], radius_km: float) -> BaseGeometry:
    """A geometry, a Feature or a FeatureCollection. Points and lines grow by `radius_km`."""
    features = document.get("features", [document])
    regions: list[Region] = []
    for feature in features if isinstance(features, list) else []:
        geometry = Geometry(None)
        geometry.add(feature.get("geometry", feature) if isinstance(feature, dict) else feature)
        regions += geometry.areas(0.0 if geometry.has_area else radius_km * KM)
        regions += geometry.circles(radius_km * KM)
    if not regions:
        raise InputError("the area is empty", remedy="Give a polygon, a line or a point.")
    return _area_of(Within(AnyOf(*regions), Result("area")))


def _area_of(model: Model) -> BaseGeometry:
    return bracket(Or(tuple(term.where for term in normalise(model).terms)), _PRECISION).outer


class Vicinity:
    """Distances to an area, to about a kilometre."""

    def __init__(self, area: BaseGeometry) -> None:
        self._area = area
        lon, lat = shapely.get_coordinates(shapely.segmentize(area, _RIM_STEP_DEGREES)).T
        self._rim = unit_vectors(lat, lon)

    def distance_km(self, lat: float, lon: float) -> float:
        if shapely.intersects_xy(self._area, lon, lat):
            return 0.0
        return float(distances_km(self._rim, unit_vectors(lat, lon)).min())
