"""A feature's coordinates as its file has them, and the regions that they make."""

import warnings
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError
from shapely.geometry.base import BaseGeometry

from foreshock_codegen.errors import InputError
from foreshock_codegen.files import check_position
from foreshock_codegen.files.wording import show
from foreshock_codegen.zones.buffer import Buffered, sweep
from foreshock_codegen.zones.plane import Floats, fill_rings, merged
from foreshock_codegen.zones.points import Point
from foreshock_codegen.zones.regions import Circle, Region
from foreshock_codegen.zones.shapes import Shape

# Exports overshoot the map's edge by rounding: 180.00000000000014.
_OVERSHOOT_DEG = 1e-6
_ORDER = "Each position is longitude, then latitude."


@lru_cache(maxsize=8)
def converter(crs: str) -> Transformer | None:
    """From a CRS, as a name or as WKT, to longitude and latitude. None if it is that already."""
    try:
        source = CRS.from_user_input(crs).to_2d()
        if source.equals("OGC:CRS84", ignore_axis_order=True):
            return None
        return Transformer.from_crs(source, "OGC:CRS84", always_xy=True)
    except ProjError:
        raise InputError(
            f"the coordinate system {show(crs)} is unknown",
            remedy="Export the layer in WGS 84 (EPSG:4326).",
        ) from None


@dataclass
class Geometry:
    """Each list of positions is as it was read: not yet checked, nor converted."""

    to_degrees: Transformer | None = None
    polygons: list[list[Any]] = field(default_factory=list)
    """Each is a shell and then its holes."""
    rings: list[Any] = field(default_factory=list)
    """Shells and holes in any order."""
    lines: list[Any] = field(default_factory=list)
    points: list[Any] = field(default_factory=list)

    @property
    def has_area(self) -> bool:
        return bool(self.polygons or self.rings)

    def add(self, member: Any) -> None:
        """Take in a GeoJSON geometry."""
        if member is None:
            return
        kind = str(member.get("type")) if isinstance(member, dict) else ""
        lists = {"Polygon": self.polygons, "LineString": self.lines, "Point": self.points}
        if kind == "GeometryCollection":
            for each in _items(member.get("geometries")):
                self.add(each)
        elif kind.removeprefix("Multi") in lists:
            parts = _items(member.get("coordinates"))
            for part in parts if kind.startswith("Multi") else [parts]:
                if _items(part):
                    lists[kind.removeprefix("Multi")].append(part)
        else:
            remedy = "Use a Polygon or a MultiPolygon."
            raise InputError(f"{show(kind or member)} is no kind of geometry", remedy=remedy)

    def areas(self, buffer_m: float) -> list[Region]:
        """The polygons as one region, if they enclose anything, and any buffered lines."""
        loose = _nested([self._filled([ring]) for ring in self.rings])
        area = merged([*map(self._filled, self.polygons), *loose])
        shapes = [] if area.is_empty else [Shape(area)]
        if not buffer_m:
            return list(shapes)
        lines = [np.vstack([line, line[-1:]]) for line in map(self._degrees, self.lines)]
        return [
            *(Buffered(shape, buffer_m) for shape in shapes),
            *(Shape(shapely.union_all(sweep(line, buffer_m))) for line in lines),
        ]

    def circles(self, radius_m: float) -> list[Region]:
        centres = self._degrees(self.points).tolist() if self.points else []
        return [Circle(Point(lat, lon - 360 * round(lon / 360)), radius_m) for lon, lat in centres]

    def _filled(self, shell_and_holes: list[Any]) -> BaseGeometry:
        shell, *holes = rings = [self._degrees(ring) for ring in shell_and_holes]
        if not all(map(_has_corners, rings)):
            warnings.warn("dropped a ring with fewer than three corners", stacklevel=2)
        if not _has_corners(shell):
            return shapely.Polygon()
        return fill_rings([shell, *filter(_has_corners, holes)])

    def _degrees(self, positions: Any) -> Floats:
        """Checked (lon, lat) rows. Longitudes may run past ±180, as far as ±360."""
        xy = _numbers(positions)
        if self.to_degrees and len(xy):
            xy = np.column_stack(self.to_degrees.transform(*xy.T.tolist()))
            if not np.isfinite(xy).all():
                raise InputError(
                    "a position lies outside the file's coordinate system",
                    remedy="Check that system, and that x and y are not swapped.",
                )
        clipped = xy.clip((-180, -90), (180, 90))
        xy = np.where(np.abs(xy - clipped) <= _OVERSHOOT_DEG, clipped, xy)
        for lon, lat in xy[(np.abs(xy) > (360, 90)).any(axis=1)].tolist():
            try:
                check_position(lat, lon)
            except InputError as error:
                raise InputError(error.problem, remedy=f"{error.remedy} {_ORDER}") from None
        return xy


def _items(value: Any) -> list[Any]:
    if not isinstance(value, list | tuple):
        raise InputError(
            f"the geometry has {show(value)} where a list belongs",
            remedy="Check its coordinates, and how deep their brackets are for its type.",
        )
    return list(value)


def _numbers(positions: Any) -> Floats:
    pairs = [_items(position)[:2] for position in _items(positions)]
    try:
        xy = np.array(pairs, dtype=np.float64) if pairs else np.empty((0, 2))
        if xy.shape[1:] == (2,) and np.isfinite(xy).all():
            return xy
    except (ValueError, TypeError, OverflowError):
        pass
    raise InputError("a position is not two finite numbers", remedy=_ORDER)


def _has_corners(ring: Floats) -> bool:
    return len(set(map(tuple, ring.tolist()))) >= 3


def _nested(rings: list[BaseGeometry]) -> list[BaseGeometry]:
    """A ring inside an odd number of others is a hole in the smallest, however they wind."""
    rings = sorted((ring for ring in rings if not ring.is_empty), key=lambda ring: -ring.area)
    tree = shapely.STRtree(rings)
    holes_of_shells: dict[int, list[BaseGeometry]] = {}
    for index, ring in enumerate(rings):
        near = tree.query(ring.representative_point(), "intersects").tolist()
        around = [i for i in near if i < index and (rings[i] & ring).area > 0.99 * ring.area]
        if around and max(around) in holes_of_shells and not ring.equals(rings[max(around)]):
            holes_of_shells[max(around)].append(ring)
        else:
            holes_of_shells[index] = []
    return [rings[i] - merged(holes) if holes else rings[i] for i, holes in holes_of_shells.items()]
