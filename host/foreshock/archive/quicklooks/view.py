"""A picture's place on Earth. Its projection is centred on it, so it has no seam."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyproj
import shapely
from shapely.geometry.base import BaseGeometry

from foreshock.quakes.earth import Floats, lat_lon, unit_vectors

_MARGIN = np.array([1.06, 1.16])  # across, and down with room for a caption
_MAX_ASPECT = 1.6
_MIN_SPAN_M = 100.0


@dataclass(frozen=True)
class View:
    projection: pyproj.Proj  # azimuthal equidistant, in metres
    left: float
    top: float
    pixel_m: float
    width: int
    height: int

    @classmethod
    def round(cls, shapes: Sequence[BaseGeometry], size: int) -> Self:
        """North is up, and the longer side has `size` pixels."""
        lon, lat = np.vstack([_outline_points(shape) for shape in shapes]).T
        middle_lat, middle_lon = lat_lon(unit_vectors(lat, lon).mean(axis=0))
        projection = pyproj.Proj(proj="aeqd", lat_0=middle_lat, lon_0=middle_lon, datum="WGS84")
        x, y = projection(lon, lat)
        spans = np.maximum([np.ptp(x), np.ptp(y)], _MIN_SPAN_M) * _MARGIN
        pixel_m = float(spans.max() / size)
        width, height = (round(max(span / pixel_m, size / _MAX_ASPECT)) for span in spans)
        left = (x.min() + x.max() - width * pixel_m) / 2
        top = (y.min() + y.max() + height * pixel_m) / 2
        return cls(projection, left, top, pixel_m, width, height)

    def pixels(self, lon_lat: Floats) -> Floats:
        """Columns and rows of [n, 2] positions."""
        x, y = self.projection(*lon_lat.T)
        return np.asarray(np.column_stack([x - self.left, self.top - y]) / self.pixel_m)

    def samples(self, count: int) -> tuple[Floats, Floats]:
        """Longitudes and latitudes of a grid of `count` by `count` points from edge to edge."""
        steps = np.linspace(0, self.pixel_m, count)
        x, y = np.meshgrid(self.left + steps * self.width, self.top - steps * self.height)
        lon, lat = self.projection(x, y, inverse=True)
        return lon, lat


def _outline_points(shape: BaseGeometry) -> Floats:
    return shapely.get_coordinates(shapely.segmentize(shape, 1.0))
