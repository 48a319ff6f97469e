"""Models, each with hard points and the answers that pyproj and shapely give for them."""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np
import shapely
from pyproj import Geod

from foreshock_codegen import zones as md

GEOD = Geod(ellps="WGS84")
HOSTILE = [
    *['say "hi"', "it's", "*/ /* // --", "]] ]=]", "$$ $a$ ${x} `", "back\\slash\\", "\\u0022\\n"],
    *["two\nlines\r\t\x1b1", "🌍\u2028", "Москва", "??/ %s {{ x }} </script>", "=1+1", "NULL"],
]
# Times beyond 2038, so that nothing can get by on 32 bits.
START, END = 4_000_000_000, 4_000_086_400
DISCS = [
    (55.75, 37.62, 30e3),
    (89.9, 0, 30e3),
    (-90, 0, 500e3),
    (-17, 179.9, 200e3),
    (0, 0, 50),
    (0, 20, 19_000e3),
]
SHAPES = [
    shapely.Polygon([(0, 0), (9, 1), (7, 8), (4, 4), (1, 7)], [[(2, 2), (5, 2), (3, 3)]]),
    shapely.Polygon([(0.1, 0.3), (-7.7, 3.1), (-3.3, -6.9)]),
    shapely.MultiPolygon([shapely.box(170, -10, 180, 10), shapely.box(-180, -10, -170, 10)]),
    shapely.box(-180, 80, 180, 90),
]


@dataclass(frozen=True)
class Case:
    model: md.Model
    lat: np.ndarray
    lon: np.ndarray
    time: np.ndarray
    truth: dict[str, np.ndarray]
    """By label, which of the points have it."""
    random: int
    """This many points, at the start, are uniform over the globe."""


def _polygon(part):
    rings = [[md.Point(y, x) for x, y in ring.coords] for ring in shapely.get_rings(part)]
    return md.Polygon(rings[0], rings[1:])


def _region(shape):
    return md.MultiPolygon([_polygon(part) for part in shapely.get_parts(shape)])


def _covers(shape, lat, lon):
    """180 and -180 are one meridian, and a pole has every longitude."""
    shapely.prepare(shape)
    inside = shapely.intersects_xy(shape, lon, lat)
    inside |= (np.abs(lon) == 180) & shapely.intersects_xy(shape, -lon, lat)
    _, south, _, north = shape.bounds
    return inside | ((lat == 90) & (north == 90)) | ((lat == -90) & (south == -90))


def _within(disc, lat, lon):
    return GEOD.inv(np.full_like(lon, disc[1]), np.full_like(lat, disc[0]), lon, lat)[2] <= disc[2]


def _hairs(rng, count, least, most):
    return rng.choice([-1, 1], count) * 10 ** rng.uniform(least, most, count)


def _uniform(rng, count):
    return np.column_stack(
        [rng.uniform(-180, 180, count), np.degrees(np.arcsin(rng.uniform(-1, 1, count)))]
    )


def _seams(rng, count):
    points = _uniform(rng, 2 * count)
    inward = np.abs(_hairs(rng, 2 * count, -12, 0)) * rng.integers(0, 2, 2 * count)
    sides = rng.choice([-1, 1], 2 * count)
    points[:count, 0] = (sides * (180 - inward))[:count]
    points[count:, 1] = (sides * (90 - inward))[count:]
    return np.vstack([points, [(180, 90), (-180, -90), (0, 0), (-160, 0), (1e-300, -1e-300)]])


def _rim(rng, disc, count):
    """From a micrometre to ten metres off the circle."""
    lat, lon, radius = (np.full(count, float(each)) for each in disc)
    lon, lat, _ = GEOD.fwd(lon, lat, rng.uniform(0, 360, count), radius + _hairs(rng, count, -6, 1))
    return np.column_stack([lon, lat])


def _edges(rng, shape, count):
    """Vertices, points as near to an edge as doubles can be, and points a hair from it."""
    vertices = rng.permutation(shapely.get_coordinates(shape))[:count]
    along = shapely.line_interpolate_point(shape.boundary, rng.random(count), normalized=True)
    on = shapely.get_coordinates(along)
    near = on + _hairs(rng, on.size, -14, -2).reshape(on.shape)
    return np.vstack([vertices, on, near]).clip([-180, -90], [180, 90])


def _case(zones, points, time, random):
    model = md.Many()
    for label, (region, _) in zones.items():
        model.branch(md.Within(region, md.Result(label)))
    truth = {label: inside for label, (_, inside) in zones.items()}
    return Case(model, points[:, 1].copy(), points[:, 0].copy(), time.astype(float), truth, random)


@cache
def mixed(largest_m=np.inf):
    """Circles, polygons, their combinations and time windows, under labels that look like code."""
    rng = np.random.default_rng(1)
    discs = [(lat, lon, min(radius, largest_m)) for lat, lon, radius in DISCS]
    hard = [*(_rim(rng, disc, 60) for disc in discs), *(_edges(rng, each, 60) for each in SHAPES)]
    points = np.vstack([_uniform(rng, 500), _seams(rng, 100), *hard, rng.uniform(0, 9, (200, 2))])
    lon, lat = points.T
    moments = [START, END, 22 * 3600, 6 * 3600, -2 * 3600, START + 40_000]
    time = rng.choice(moments, len(lat)) + rng.integers(-1, 2, len(lat))
    zones = [(md.Circle(md.Point(*disc[:2]), disc[2]), _within(disc, lat, lon)) for disc in discs]
    zones += [(_region(shape), _covers(shape, lat, lon)) for shape in SHAPES]
    (fiji, in_fiji), (star, in_star), (band, in_band) = zones[3], zones[6], zones[8]
    during, is_during = md.During(START, END), (time >= START) & (time < END)
    night, is_night = md.Daily("22:00", "06:00"), (time + 7200) % 86400 < 8 * 3600
    zones += [
        (star & night & ~during, in_star & is_night & ~is_during),
        ((fiji | band) & during, (in_fiji | in_band) & is_during),
        (zones[5][0] & ~star, zones[5][1] & ~in_star),
    ]
    return _case(dict(zip(HOSTILE, zones, strict=True)), points, time, 500)


@cache
def countries(path):
    rng = np.random.default_rng(2)
    features = json.loads(path.read_text(encoding="utf-8"))["features"]
    shapes = [shapely.geometry.shape(feature["geometry"]) for feature in features]
    # What a repair should give is another test's matter.
    shapes = [each for each in shapes if each.is_valid and max(map(abs, each.bounds)) <= 180]
    hard = [_edges(rng, shape, 3) for shape in shapes]
    points = np.vstack([_uniform(rng, 1000), _seams(rng, 100), *hard])
    lon, lat = points.T
    zones = {str(n): (_region(shape), _covers(shape, lat, lon)) for n, shape in enumerate(shapes)}
    return _case(zones, points, np.zeros(len(lat)), 1000)
