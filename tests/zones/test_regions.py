"""Shapes, grids, windows and their combinations, against formulas and pyproj."""

import datetime as dt
import math
from functools import reduce
from operator import or_

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from foreshock_codegen import zones as md
from foreshock_codegen.errors import InputError
from foreshock_codegen.zones import KM
from foreshock_codegen.zones.normal import And, Area, Disc, Not, normalise

GEOD = Geod(ellps="WGS84")
LATS = st.floats(-90, 90) | st.integers(-3, 3).map(lambda n: 30 * n)
LONS = st.floats(-180, 180) | st.integers(-6, 6).map(lambda n: 30 * n)
WORLD_GRID = md.Grid(-90, -180, 90, 180, 30, label="{south},{west}")


def zone(region):
    return md.Within(region, md.Result("zone"))


def holds(region, lat, lon, time=None):
    return bool(md.evaluate(zone(region), lat, lon, time))


@given(LATS, LONS)
def test_each_point_is_in_one_cell(lat, lon):
    south = max(edge for edge in range(-90, 90, 30) if edge <= lat)
    west = max(edge for edge in range(-180, 181, 30) if edge <= lon)
    if lon >= math.nextafter(180, 0):
        west = -180
    assert md.evaluate(WORLD_GRID, lat, lon) == [f"{south},{west}"]


def test_cell_edges_are_the_decimals_that_were_written():
    assert md.evaluate(md.Grid(0, 0, 1, 1, 0.1), 0.3, 0.7) == ["r3c7"]


def test_cells_overlap_across_the_antimeridian():
    grid = md.Grid(0, 170, 10, -170, 10, overlap_deg=1)
    found = [len(md.evaluate(grid, 5, lon)) for lon in (168, 169, 178, 179, 180, -179.5, -179)]
    assert found == [0, 1, 1, 2, 2, 2, 1]


def test_a_box_may_cross_the_antimeridian_or_be_wide():
    box = md.Box(-10, 170, 10, -170)
    assert [holds(box, 0, lon) for lon in (179, 180, -170, 0)] == [True, True, True, False]
    assert holds(md.Box(-10, -170, 10, 170), 0, 0)


@given(
    st.lists(
        st.tuples(st.integers(-89, 89), st.integers(-89, 89)), min_size=3, max_size=3, unique=True
    )
)
def test_sides_follow_the_cross_product(places):
    (y0, x0), (y1, x1), (y, x) = places
    ends = md.Point(y0, x0), md.Point(y1, x1)
    cross = (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)
    left, right = md.LeftOf(*ends), md.RightOf(*ends)
    assert all(side.contains(end) for side in (left, right) for end in ends)
    if cross:
        assert (holds(left, y, x), holds(right, y, x)) == (cross > 0, cross < 0)


def test_a_line_takes_the_short_way():
    left = md.LeftOf(md.Point(0, 170), md.Point(10, -170))
    assert [holds(left, lat, 180) for lat in (4.9, 5.1)] == [False, True]


@pytest.mark.parametrize(
    ("corners", "metres"),
    [
        ([(55, 37), (55.02, 37.01), (55.01, 37.05)], 100),
        ([(10, 175), (30, 190), (-5, 185)], 200 * KM),
        ([(60, 0), (75, 30), (60, 40)], 50 * KM),
        ([(85, 0), (88, 30), (85, 40)], 400 * KM),
        ([(-20, 0), (-30, 10), (-10, 5)], 3000 * KM),
    ],
)
def test_a_buffer_is_within_a_thousandth_of_its_distance(corners, metres):
    polygon = md.Polygon([md.Point(lat, math.remainder(lon, 360)) for lat, lon in corners])
    outline = shapely.LinearRing([(lon, lat) for lat, lon in corners])
    edge = shapely.get_coordinates(outline.segmentize(outline.length / 6000))
    rim = shapely.get_coordinates(md.Buffered(polygon, metres).geometry.segmentize(0.05))
    rim = rim[(np.abs(rim) < (180, 90)).all(axis=1)]
    for point in np.random.default_rng(0).choice(rim, 40):
        nearest = GEOD.inv(*edge.T, *np.broadcast_to(point, edge.shape).T)[2].min()
        assert nearest == pytest.approx(metres, rel=1e-3)


def test_windows_hold_their_start_but_not_their_end():
    once = md.During("2024-03-01T03:00+03:00", dt.date(2024, 3, 2))
    start = 1_709_251_200
    assert [holds(once, 0, 0, start + s) for s in (-0.5, 0, 86_399, 86_400)] == [0, 1, 1, 0]
    night = md.Daily("22:00+03:00", "06:00+03:00")
    hours = [hour for hour in range(24) if holds(night, 0, 0, f"1960-01-01T{hour:02}:00")]
    assert hours == [0, 1, 2, 19, 20, 21, 22, 23]
    assert holds(md.Daily("00:00", "24:00"), 0, 0, 86_399)


REGIONS = st.recursive(
    st.sampled_from(
        [
            md.Box(-30, 150, 30, -120),
            md.Box(0, 0, 90, 180),
            md.Circle(md.Point(60, 170), 6000 * KM, 2000 * KM),
            WORLD_GRID.cell(3, 0),
            md.During(2, 6),
            md.During(5, 7, every=4),
        ]
    ),
    lambda inner: (
        st.builds(md.AllOf, inner, inner) | st.builds(or_, inner, inner) | inner.map(lambda r: ~r)
    ),
    max_leaves=8,
)


def is_in(expr, lat, lon):
    if isinstance(expr, Area):
        return shapely.intersects_xy(expr.shape, lon, lat)
    if isinstance(expr, Disc):
        metres = GEOD.inv(expr.lon, expr.lat, lon, lat)[2]
        return metres <= expr.radius_m if expr.closed else metres < expr.radius_m
    if isinstance(expr, Not):
        return not is_in(expr.part, lat, lon)
    return (all if isinstance(expr, And) else any)(is_in(part, lat, lon) for part in expr.parts)


@given(REGIONS, st.lists(st.tuples(LATS, LONS, st.integers(-9, 9)), min_size=10))
def test_the_normal_form_means_the_same(region, queries):
    terms = normalise(zone(region)).terms
    for lat, lon, time in queries:
        found = any(is_in(t.where, lat, lon) and all(w.holds(time) for w in t.when) for t in terms)
        assert found == holds(region, lat, lon, time) == region.contains(md.Point(lat, lon), time)


def test_models_may_be_deep_and_wide():
    model = md.Result("deep")
    for _ in range(3000):
        model = md.Many().branch(md.Within(md.Circle(md.Point(0, 0), 5), model))
    wide = reduce(or_, (md.Circle(md.Point(0, n / 10), 5) for n in range(1200)))
    model.branch(zone(wide))
    assert md.evaluate(model, 0, 0) == list(normalise(model).labels) == ["deep", "zone"]


def test_a_branch_added_later_counts():
    inner = md.Many()
    model = md.Many().branch(inner)
    assert md.evaluate(model, 0, 0) == []
    inner.branch(md.Result("new"))
    assert md.evaluate(model, 0, 0) == ["new"]


def test_a_query_box_gets_the_zones_that_it_touches():
    assert md.labels_touching(WORLD_GRID, 1, 170, 30, -170) == [
        "0,-180", "0,150", "30,-180", "30,150",
    ]  # fmt: skip
    ring = zone(md.Circle(md.Point(0, 0), 200 * KM, 100 * KM) & md.During(0, 5))
    assert md.labels_touching(ring, -0.5, -0.5, 0.5, 0.5) == []
    assert md.labels_touching(ring, 0, 0, 0, 3, surely=True) == ["zone"]
    assert md.labels_touching(ring, 0, 0, 0, 3, time=5) == []


def test_the_hash_follows_the_shape_but_not_its_winding():
    corners = [md.Point(0, 0), md.Point(0, 2), md.Point(1, 1)]
    shapes = md.Polygon(corners), md.Polygon(corners[::-1]), ~md.Polygon(corners)
    first, turned, other = (md.model_hash(zone(shape)) for shape in shapes)
    assert first == turned != other


def test_distances_agree_with_karney(shared_data):
    for lat1, lon1, _, lat2, lon2, _, metres, *_ in np.loadtxt(
        shared_data / "zones/GeodTest-70.dat"
    ):
        ring = md.Circle(md.Point(lat1, lon1), metres + 1e-6, max(metres - 1e-6, 0))
        assert holds(ring, lat2, lon2)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: md.Box(0, 0, 1, 1) and md.Box(0, 0, 2, 2), "Write &"),
        (lambda: md.Box(2, 0, 1, 1), "south, west"),
        (lambda: md.Grid(0, 0, 80, 80, 1e-5), "cells"),
        (lambda: md.Grid(0, 0, 1, 1, 1, label="{row.real}"), "pattern"),
        (lambda: md.During(5, 1), "empty"),
        (lambda: md.During(0, 1.7e12), "milliseconds"),
        (lambda: md.During(0, 10, every=5), "repeat"),
        (lambda: md.evaluate(zone(md.During(0, 1)), 0, 0), "Give a time"),
        (lambda: md.Buffered(md.Box(0, 0, 1, 1), -5), "metres"),
        (lambda: md.evaluate((loop := md.Many()).branch(loop), 0, 0), "itself"),
        (lambda: reduce(lambda r, _: ~r & r, range(99), md.During(0, 1)), "levels"),
    ],
)
def test_mistakes_name_their_remedy(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()
