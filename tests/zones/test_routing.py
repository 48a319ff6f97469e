"""The compiled C against pyproj and shapely."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from foreshock_codegen import zones as md
from foreshock_codegen.zones import KM
from tests.zones import harness
from tests.zones.harness import accepted, box, for_board, points, route, three_cities, zone

pytestmark = pytest.mark.native


@pytest.fixture(scope="module")
def library():
    return harness.load(for_board(three_cities()))


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def assert_within_budget(found, inside, router, budget):
    """For points that are uniform by area; allows four standard deviations of sampling."""
    (excess,) = router.excess.values()
    expected = excess * inside.sum()
    assert excess <= budget
    assert inside.sum() > 200
    assert found[inside].all()
    assert (found & ~inside).sum() <= expected + 4 * np.sqrt(expected * (1 + excess)) + 1


def assert_ring_is_covered(library, router, lat, lon, near, far):
    rng = np.random.default_rng(4)
    rims = np.r_[near + harness.nudges(rng, 500, near), far + harness.nudges(rng, 1500, far)]
    lats, lons = harness.joined(
        harness.at_distances(rng, lat, lon, rims), harness.at_poles_and_antimeridian(rng, 200)
    )
    metres = harness.distances(lat, lon, lats, lons)
    assert accepted(library, router, lats, lons)[(near <= metres) & (metres <= far)].all()


@pytest.mark.parametrize("budget", [0.01, 0.1])
@pytest.mark.parametrize(
    ("lat", "lon", "near", "far"),
    [
        (55, 37, 0, 30 * KM),
        (-33, -70, 0, 40),
        (89.9, 0, 0, 30 * KM),
        (-90, 0, 0, 500 * KM),
        (-17, 179.9, 0, 100 * KM),
        (0, 180, 0, 15_000 * KM),
        (20, 10, 0, 20_004 * KM),
        (64, -179.8, 90 * KM, 100 * KM),
        (88, 100, 200 * KM, 400 * KM),
    ],
)
def test_circles_and_rings(library, rng, lat, lon, near, far, budget):
    model = md.DistanceFrom(md.Point(lat, lon)).between(near, far, md.Result("zone"))
    router = for_board(model, max_false_positive=budget)
    assert_ring_is_covered(library, router, lat, lon, near, far)
    if far < 1000 * KM:
        lats, lons = harness.at_distances(rng, lat, lon, 1.3 * far * np.sqrt(rng.random(20_000)))
    else:
        lats, lons = harness.uniform(rng, 20_000)
    metres = harness.distances(lat, lon, lats, lons)
    inside = (near <= metres) & (metres <= far)
    assert_within_budget(accepted(library, router, lats, lons), inside, router, budget)


@given(
    lat=st.floats(-90, 90),
    lon=st.floats(-180, 180),
    far=st.floats(2, 7.3).map(lambda power: 10**power),
    hole=st.sampled_from([0, 0.3, 0.9]),
)
def test_no_ring_loses_a_point(library, lat, lon, far, hole):
    router = for_board(zone(md.Circle(md.Point(lat, lon), far, hole * far)))
    assert_ring_is_covered(library, router, lat, lon, hole * far, far)


@pytest.mark.parametrize(
    ("rings", "truth"),
    [
        (
            [box(-10, 170, 10, -170)],
            shapely.box(170, -10, 180, 10) | shapely.box(-180, -10, -170, 10),
        ),
        (
            [box(0, 0, 4, 4), box(1, 1, 3, 3)],
            shapely.box(0, 0, 4, 4) - shapely.box(1, 1, 3, 3),
        ),
        ([points((-60, 0), (-60, 120), (-60, -120))], shapely.box(-180, -90, 180, -60)),
        ([box(-90, -180, 90, 180)], shapely.box(-180, -90, 180, 90)),
        (
            [points((45, 10), (46, 11), (46, 11.03), (45, 10.03))],
            shapely.Polygon([(10, 45), (11, 46), (11.03, 46), (10.03, 45)]),
        ),
    ],
    ids=["antimeridian", "hole", "pole", "world", "corridor"],
)
def test_polygons(library, rng, rings, truth):
    router = for_board(zone(md.Polygon(rings[0], rings[1:])))
    lats, lons = harness.joined(
        harness.at_boundary(rng, truth, 2000), harness.at_poles_and_antimeridian(rng, 500)
    )
    assert accepted(library, router, lats, lons)[shapely.intersects_xy(truth, lons, lats)].all()
    surroundings = truth.buffer(truth.length / 50) & shapely.box(-180, -90, 180, 90)
    lats, lons = harness.uniform(rng, 20_000, surroundings.bounds)
    inside = shapely.intersects_xy(truth, lons, lats)
    assert_within_budget(accepted(library, router, lats, lons), inside, router, 0.1)


@settings(max_examples=40)
@given(
    lat=st.floats(-80, 80),
    lon=st.floats(-170, 170),
    size=st.floats(-2, 1).map(lambda power: 10**power),
    spikes=st.lists(st.floats(0.05, 1), min_size=3, max_size=60),
)
def test_no_star_loses_a_point(library, lat, lon, size, spikes):
    angles = np.linspace(0, 2 * np.pi, len(spikes), endpoint=False)
    arms = size * np.array(spikes) * [np.cos(angles), np.sin(angles)]
    star = shapely.Polygon(np.round(arms.T + np.array([lon, lat]), 9))
    router = for_board(harness.from_shapely(star))
    lats, lons = harness.at_boundary(np.random.default_rng(5), star, 1000)
    assert accepted(library, router, lats, lons)[shapely.intersects_xy(star, lons, lats)].all()


def test_a_point_is_routed_under_each_of_its_coordinates(library):
    model = md.Many().branch(zone(md.Polygon(box(0, 170, 10, 180)), "seam"))
    model.branch(zone(md.Polygon(points((80, 0), (80, 10), (90, 5))), "pole"))
    assert route(library, for_board(model), [5, 90], [-180, -120]) == [["seam"], ["pole"]]


def test_nested_zones_are_intersected(library, rng):
    east = md.Within(md.Polygon(box(-1, 0.2, 1, 1)), md.Result("zone"))
    router = for_board(md.Within(md.Circle(md.Point(0, 0), 30 * KM), east))
    lats, lons = harness.uniform(rng, 20_000, (0, -0.3, 0.4, 0.3))
    inside = (harness.distances(0, 0, lats, lons) <= 30 * KM) & (lons >= 0.2)
    assert_within_budget(accepted(library, router, lats, lons), inside, router, 0.1)


def test_a_label_may_apply_nowhere_or_everywhere(library):
    nowhere = md.Within(md.Polygon(box(0, 0, 1, 1)), zone(md.Polygon(box(5, 5, 6, 6)), "never"))
    router = for_board(md.Many().branch(nowhere).branch(md.Result("always")))
    assert router.labels == ("always", "never")
    assert route(library, router, [0.5, 5.5, 90, -90], [0.5, 5.5, 180, -180]) == [["always"]] * 4


def test_each_of_many_overlapping_labels_comes_once_and_in_order(library, rng):
    centres = rng.uniform(-3, 3, (80, 2))
    model = md.Many()
    for number, centre in enumerate(centres):
        model.branch(zone(md.Circle(md.Point(*centre), 40 * KM), f"{number % 30:02}"))
    lats, lons = harness.uniform(rng, 2000, (-3, -3, 3, 3))
    answers = route(library, for_board(model), lats, lons)
    assert all(labels == sorted(set(labels)) for labels in answers)
    for number, centre in enumerate(centres):
        inside = np.flatnonzero(harness.distances(*centre, lats, lons) <= 40 * KM)
        assert all(f"{number % 30:02}" in answers[place] for place in inside)


@pytest.mark.filterwarnings("ignore:repaired a ring")
def test_countries(library, rng, shared_data):
    countries = harness.read_features(shared_data / "zones" / "ne_110m_countries.geojson")
    model = md.Many()
    for number, country in enumerate(countries):
        model.branch(harness.from_shapely(country, str(number)))
    router = for_board(model)
    assert router.size < 64 * 1024
    assert max(router.excess.values()) <= 0.1
    for number, country in enumerate(countries):
        lats, lons = harness.joined(
            harness.at_boundary(rng, country, 100), harness.uniform(rng, 100, country.bounds)
        )
        inside = shapely.intersects_xy(country, lons, lats)
        answers = route(library, router, lats[inside], lons[inside])
        assert all(str(number) in labels for labels in answers)


def test_the_count_is_whole_when_the_buffer_is_short(library):
    ffi, lib = library.ffi, library.lib
    moscow = (557_558_410, 376_175_630)
    ids = ffi.new("uint16_t[]", [99, 99])
    assert lib.fs_zones_route(lib.fs_zones_table, *moscow, ids, 1) == 2
    assert list(ids) == [0, 99]
    assert lib.fs_zones_route(lib.fs_zones_table, *moscow, ffi.NULL, 0) == 2


@pytest.mark.parametrize("lat", [-(2**31), 2**31 - 1])
@pytest.mark.parametrize("lon", [-(2**31), 0, 2**31 - 1])
def test_positions_off_the_globe_have_no_labels(library, lat, lon):
    router = for_board(md.Result("everywhere"))
    assert route(library, router, [lat / 1e7], [lon / 1e7]) == [[]]
