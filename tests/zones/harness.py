"""The compiled router, oracles that share no code with it, and points that are hard for both."""

import json
import math

import numpy as np
import shapely
from pyproj import Geod

from foreshock_codegen import native
from foreshock_codegen import zones as md
from foreshock_codegen.zones import KM

GEOD = Geod(ellps="WGS84")
DECLARATIONS = """
extern const uint8_t fs_zones_table[];
size_t fs_zones_route(const uint8_t *, int32_t, int32_t, uint16_t *, size_t);
"""


def for_board(model, max_false_positive=0.1, max_bytes=None):
    return md.compile_router(model, "c-mcu", max_false_positive, max_bytes)


def load(router):
    return native.load_library(router.files, DECLARATIONS)


def route(library, router, lats, lons):
    """Labels for each position, from `router`'s table swapped into `library`'s code."""
    table = library.ffi.new("uint8_t[]", router.table)
    room = len(router.labels)
    ids = library.ffi.new("uint16_t[]", room)
    answers = []
    for lat, lon in np.rint(np.column_stack([lats, lons]) * 1e7).astype(int).tolist():
        count = library.lib.fs_zones_route(table, lat, lon, ids, room)
        answers.append([router.labels[ids[place]] for place in range(count)])
    return answers


def accepted(library, router, lats, lons):
    return np.array([bool(labels) for labels in route(library, router, lats, lons)])


def zone(region, label="zone"):
    return md.Within(region, md.Result(label))


def points(*corners):
    return [md.Point(lat, lon) for lat, lon in corners]


def box(south, west, north, east):
    return points((south, west), (south, east), (north, east), (north, west))


def three_cities():
    pashino = md.DistanceFrom(md.Point(55.177972, 82.9735)).lower_than(3600, md.Result("pashino"))
    return (
        md.Many()
        .branch(
            md.DistanceFrom(md.Point(55.755841, 37.617563))
            .lower_than(30 * KM, md.Result("moscow"))
            .lower_than(200 * KM, md.Result("moscow-with-suburbs"))
        )
        .branch(zone(md.Circle(md.Point(59.93909, 30.315831), 30 * KM), "saint-petersburg"))
        .branch(
            md.DistanceFrom(md.Point(55.030194, 82.920447)).lower_than(
                30 * KM, md.Many().branch(md.Result("novosibirsk")).branch(pashino)
            )
        )
    )


def from_shapely(shape, label="zone"):
    """Longitudes are wrapped, for files that run past 180."""
    model = md.Many()
    for part in shapely.get_parts(shape):
        shell, *holes = (
            [md.Point(lat, math.remainder(round(lon, 12), 360)) for lon, lat in ring.coords]
            for ring in shapely.get_rings(part)
        )
        model.branch(zone(md.Polygon(shell, holes), label))
    return model


def read_features(path):
    features = json.loads(path.read_text(encoding="utf-8"))["features"]
    return [shapely.geometry.shape(feature["geometry"]) for feature in features]


def distances(lat, lon, lats, lons):
    return GEOD.inv(np.full_like(lons, lon), np.full_like(lats, lat), lons, lats)[2]


def at_distances(rng, lat, lon, metres):
    ones = np.ones_like(metres)
    lons, lats, _ = GEOD.fwd(lon * ones, lat * ones, rng.uniform(0, 360, len(metres)), metres)
    return lats, lons


def uniform(rng, count, bounds=(-180, -90, 180, 90)):
    west, south, east, north = bounds
    heights = rng.uniform(math.sin(math.radians(south)), math.sin(math.radians(north)), count)
    return np.degrees(np.arcsin(heights)), rng.uniform(west, east, count)


def nudges(rng, count, largest):
    """Offsets of either sign, spread over eight orders of magnitude."""
    return rng.choice([-1, 1], count) * largest * 10 ** rng.uniform(-8, 0, count)


def at_poles_and_antimeridian(rng, count):
    lats, lons = uniform(rng, count)
    sides = rng.choice([-1, 1], count)
    inward = np.abs(nudges(rng, count, 1)) * rng.integers(0, 2, count)
    return np.r_[sides * (90 - inward), lats], np.r_[lons, sides * (180 - inward)]


def at_boundary(rng, shape, count):
    """Every vertex, and points a hair to either side of the edges."""
    on_edges = shapely.line_interpolate_point(shape.boundary, rng.random(count), normalized=True)
    near = shapely.get_coordinates(on_edges) + nudges(rng, 2 * count, 0.01).reshape(-1, 2)
    lons, lats = np.vstack([shapely.get_coordinates(shape), near]).T
    return lats.clip(-90, 90), lons.clip(-180, 180)


def joined(*samples):
    return tuple(np.concatenate(column) for column in zip(*samples, strict=True))
