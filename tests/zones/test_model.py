import math

import numpy as np
import pytest
import shapely

from foreshock_codegen import zones as md
from foreshock_codegen.errors import InputError
from foreshock_codegen.zones import KM
from tests.zones import harness
from tests.zones.harness import box, points, three_cities, zone


def holds(region, lat, lon):
    return md.evaluate(zone(region), lat, lon) == ["zone"]


@pytest.mark.parametrize(
    ("lat", "lon", "labels"),
    [
        (55.76, 37.62, ["moscow", "moscow-with-suburbs"]),
        (56.5, 37.62, ["moscow-with-suburbs"]),
        (55.18, 82.97, ["novosibirsk", "pashino"]),
        (37.62, 55.76, []),
    ],
)
def test_every_branch_and_threshold_that_holds_applies(lat, lon, labels):
    assert md.evaluate(three_cities(), lat, lon) == labels


def test_a_label_reached_twice_is_given_once():
    model = md.Many()
    for label in "bab":
        model.branch(md.Result(label))
    assert md.evaluate(model, 0, 0) == ["a", "b"]


def test_between_includes_both_limits():
    near, far = (harness.GEOD.inv(0, 0, lon, 0)[2] for lon in (1, 2))
    model = md.DistanceFrom(md.Point(0, 0)).between(near, far, md.Result("ring"))
    found = [bool(md.evaluate(model, 0, lon)) for lon in (0.999999, 1, 2, 2.000001)]
    assert found == [False, True, True, False]


@pytest.mark.parametrize(
    ("start", "end", "metres"),
    [
        ((0, 0), (0, 180), 20_003_931.459),
        ((0, 150), (0, 150.000005), 0.557),
        ((12, 34), (12, 34), 0),
        ((55, 37), (55.05, 37), 5566.2),
    ],
)
def test_distances_are_geodesic(start, end, metres):
    assert md.Point(*start).distance_m(md.Point(*end)) == pytest.approx(metres, abs=0.05)


def test_a_circle_reaches_over_the_pole():
    assert holds(md.Circle(md.Point(89.9, 0), 30 * KM), 89.9, 180)


@pytest.mark.parametrize("winding", [1, -1])
def test_a_box_takes_the_short_way_over_the_antimeridian(winding):
    region = md.Polygon(box(-10, 170.1, 10, -170.1)[::winding])
    assert all(holds(region, 10, lon) for lon in (170.1, 179, 180, -180, -170.1))
    assert not holds(region, 0, 0)


def test_an_edge_from_one_side_of_the_map_to_the_other_takes_the_long_way():
    assert holds(md.Polygon(box(40, -180, 50, 180)), 45, 0)


@pytest.mark.parametrize("winding", [1, -1])
@pytest.mark.parametrize("side", [1, -1])
def test_a_ring_round_a_pole_holds_that_pole(side, winding):
    ring = points(*((side * 70, lon) for lon in (45.3, 135, -135, -45)))
    region = md.Polygon(ring[::winding])
    assert all(holds(region, side * 80, lon) for lon in (0, 45.3, 180))
    assert holds(region, side * 90, 7)
    assert not holds(region, side * 69, 0)


def test_a_point_is_inside_under_each_of_its_coordinates():
    assert holds(md.Polygon(box(0, 170, 10, 180)), 5, -180)
    assert holds(md.Polygon(points((80, 0), (80, 10), (90, 5))), 90, -120)


def test_the_boundaries_of_shell_and_hole_are_inside():
    region = md.Polygon(box(0, 0, 4, 4), [box(1, 1, 3, 3)])
    for low, high in ((0, 4), (1, 3)):
        rim = {(lat, lon) for lat in (low, 2, high) for lon in (low, 2, high)} - {(2, 2)}
        assert all(holds(region, *position) for position in rim)
    assert not holds(region, 2, 2)


def test_a_ring_that_crosses_itself_is_repaired_with_a_warning():
    with pytest.warns(UserWarning, match="Self-intersection"):
        region = md.Polygon(points((0, 0), (2, 2), (0, 2), (2, 0)))
    assert holds(region, 1, 0.1)
    assert holds(region, 1, 1.9)


def test_polygons_agree_with_the_antimeridian_package(shared_data):
    cuts = sorted((shared_data / "zones" / "antimeridian").glob("*.cut.json"))
    assert cuts
    rng = np.random.default_rng(1)
    for cut in cuts:
        source = cut.with_name(cut.name.replace(".cut", ""))
        model = harness.from_shapely(shapely.from_geojson(source.read_text()))
        truth = shapely.from_geojson(cut.read_text())
        lats, lons = harness.uniform(
            rng, 500, (truth.buffer(5) & shapely.box(-180, -90, 180, 90)).bounds
        )
        found = [bool(md.evaluate(model, *position)) for position in zip(lats, lons, strict=True)]
        assert found == shapely.intersects_xy(truth, lons, lats).tolist(), cut.name


def test_outlines_are_closed_rings_of_lat_lon():
    (ring,) = md.outlines(zone(md.Circle(md.Point(55, 37), 30 * KM)))["zone"]
    assert ring[0] == ring[-1]
    assert harness.distances(55, 37, *np.array(ring).T) == pytest.approx(30 * KM, rel=0.002)
    shell, hole = md.outlines(zone(md.Polygon(box(0, 10, 4, 14), [box(1, 11, 3, 13)])))["zone"]
    assert set(shell) == {(0, 10), (0, 14), (4, 14), (4, 10)}
    assert set(hole) == {(1, 11), (1, 13), (3, 13), (3, 11)}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: md.Point(-122, 37), "swapped"),
        (lambda: md.Point(0, 181), "within"),
        (lambda: md.Point(math.nan, 0), "finite"),
        (lambda: md.Point("1", 0), "finite"),
        (lambda: md.evaluate(md.Many(), 0, math.inf), "finite"),
        (lambda: md.Circle((1, 2), 5), "Point"),
        (lambda: md.Circle(md.Point(0, 0), -1), "metres"),
        (lambda: md.DistanceFrom(md.Point(0, 0)).between(2, 1, md.Many()), "Swap"),
        (lambda: md.Polygon(points((0, 0), (1, 1), (0, 0))), "three"),
        (lambda: md.Polygon(box(0, 0, 1, 1), box(0, 0, 1, 1)), "list"),
        (lambda: md.Polygon(box(1, 1, 2, 2), [box(0, 0, 3, 3)]), "encloses nothing"),
        (lambda: md.Many().branch("town"), "Result"),
        (lambda: md.Result(7), "quotes"),
        (lambda: md.Within(md.Point(0, 0), md.Many()), "Circle"),
        (lambda: md.compile_router(md.Many(), target="cobol"), "c-mcu"),
        (lambda: md.compile_router(md.Many(), max_false_positive=10), "0.1 for 10%"),
        (lambda: md.compile_router(md.Many(), max_false_positive=math.nan), "share"),
        (
            lambda: md.compile_router(zone(md.Circle(md.Point(0, 0), 0), "dot"), "c-mcu", 0.1),
            "'dot'.*small",
        ),
        (
            lambda: md.compile_router(zone(md.Circle(md.Point(0, 0), 0.3), "dot"), "c-mcu", 0.1),
            "'dot'.*small",
        ),
    ],
)
def test_mistakes_name_their_remedy(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


def ring_model(*lon_lat):
    corners = [md.Point(lat, lon) for lon, lat in lon_lat]
    return md.Within(md.Polygon(corners), md.Result("in"))


@pytest.mark.filterwarnings("ignore:repaired")
@pytest.mark.parametrize(
    ("ring", "inside", "outside"),
    [
        ([(-100, -90), (100, -90), (100, 60), (0, 60), (-100, 60)], (0, 0), (0, 150)),
        ([(-180, 70), (-90, 70), (0, 70), (90, 70), (180, 70)], (85, 0), (60, 0)),
        ([(170, 0), (180, 0), (-180, 0), (-170, 0), (-170, 9), (170, 9)], (5, 180), (5, 0)),
    ],
)
def test_rings_at_a_pole_or_the_seam_mean_what_they_show(ring, inside, outside):
    assert md.evaluate(ring_model(*ring), *inside) == ["in"]
    assert md.evaluate(ring_model(*ring), *outside) == []


@pytest.mark.parametrize("rise", range(1, 9))
@pytest.mark.parametrize("run", [3, 6, 7])
def test_an_edge_over_the_antimeridian_is_inside(rise, run):
    on_edge = [((167 + run * step + 180) % 360 - 180, rise * step) for step in range(8)]
    for apex in ((167, 80), (167, -20)):
        model = ring_model(on_edge[0], on_edge[-1], apex)
        assert all(md.evaluate(model, lat, lon) == ["in"] for lon, lat in on_edge)
