"""The exact plan, through host C and Python, against shapely, pyproj and the interpreter."""

import math
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import Geod

from foreshock_codegen import native
from foreshock_codegen import zones as md
from foreshock_codegen.errors import InputError
from foreshock_codegen.zones import KM, Point
from foreshock_codegen.zones.exact import plan_exact
from foreshock_codegen.zones.exact.leaves import leaves_of
from foreshock_codegen.zones.host import INVALID, HostRouter, load_router
from foreshock_codegen.zones.normal import Area, Normal, Term, normalise
from foreshock_codegen.zones.readers import load_model
from foreshock_codegen.zones.router import render_router

GEOD = Geod(ellps="WGS84")
AWKWARD = 'a "b" */ ??/ \n Москва'


def model_of(regions):
    model = md.Many()
    for label, region in regions.items():
        model.branch(md.Within(region, md.Result(label)))
    return model


def in_c(plan, flags=()):
    return HostRouter(render_router(plan, "c"), flags)


def in_python(plan):
    module = {}
    exec(render_router(plan, "python").files["zones.py"], module)
    return module


@cache
def mixed():
    """Every kind of test, and more labels in one place than have set ids."""
    town = md.Circle(Point(10, 179.5), 150 * KM, hole_m=20 * KM)
    wedge = md.Polygon([Point(8, 178), Point(12, -179), Point(9, -178)])
    hours = {f"hour {n}": md.Daily(f"{n:02}:00", f"{n + 3:02}:00") & wedge for n in range(10)}
    model = model_of(
        {
            AWKWARD: town,
            "either": (town & ~wedge) | (wedge & md.During(-1000, 5000)),
            "elsewhere": ~town & ~md.During(100, 200, every=1000),
            **hours,
        }
    )
    random = np.random.default_rng(0)
    lats = random.uniform(7, 13, 3001)
    lons = (random.uniform(177, 183, 3001) + 180) % 360 - 180
    lats[:4], lons[:4] = [90, -90, 10, 10], [0, 180, 180, -180]
    times = random.integers(-100_000, 100_000, 3001)
    points = list(zip(lats.tolist(), lons.tolist(), times.tolist(), strict=True))
    return model, (lats, lons, times), [tuple(md.evaluate(model, *each)) for each in points]


@cache
def mixed_router():
    return in_c(plan_exact(normalise(mixed()[0]), 50_000))


@pytest.mark.native
@pytest.mark.parametrize("flags", [[], ["-DFS_ZONES_PORTABLE"]])
def test_both_builds_agree_with_the_interpreter(flags):
    model, columns, expected = mixed()
    router = in_c(plan_exact(normalise(model), 50_000), flags)
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(lambda _: router.route_labels(*columns), range(2)))
    assert answers == [expected, expected]
    assert len(set(router.sets)) == len(router.sets)


@pytest.mark.native
def test_a_budget_router_misses_nothing():
    model, columns, expected = mixed()
    router = load_router(md.compile_router(model, "c", max_false_positive=0.1))
    found = router.route_labels(*columns)
    assert all(set(want) <= set(got) for want, got in zip(expected, found, strict=True))
    assert sum(AWKWARD in got for got in found) < 1.2 * sum(AWKWARD in want for want in expected)
    assert set(router.route_box(9, 179, 11, -179)) == set(router.labels)
    assert router.route_box(-50, 0, -40, 10) == ["elsewhere"]


@pytest.mark.native
def test_a_box_gets_the_labels_of_its_points():
    _, (lats, lons, _), expected = mixed()
    router = mixed_router()
    for lat, lon, labels in zip(lats[4:500], lons[4:500], expected[4:500], strict=True):
        assert set(labels) <= set(router.route_box(lat, lon, lat, lon))
        assert set(labels) <= set(router.route_box(lat - 1, lon, lat, (lon + 181) % 360 - 180))
    assert router.route_box(-50, 0, -40, 10) == ["elsewhere"]
    assert router.route_box(-90, -180, 90, 180) == list(router.labels)
    with pytest.raises(InputError, match="south"):
        router.route_box(1, 0, 0, 0)


@pytest.mark.native
@pytest.mark.parametrize("bad", [math.nan, math.inf, -1e300, 180.000001])
def test_bad_points_are_refused_or_marked(bad):
    _, (lats, lons, times), _ = mixed()
    router = mixed_router()
    expected = router.route(lats, lons, times)
    lats, lons = lats.copy(), lons.copy()
    lats[21] = lons[2000] = bad
    expected[[21, 2000]] = INVALID
    assert (router.route(lats, lons, times, allow_invalid=True) == expected).all()
    with pytest.raises(InputError, match="point 21"):
        router.route(lats, lons, times)


@pytest.mark.native
def test_arrays_of_any_shape_and_kind():
    model, router = mixed()[0], mixed_router()
    assert router.route([], [], []).shape == (0,)
    assert router.route(np.zeros((2, 3), np.float32), 0, 0).shape == (2, 3)
    for time, second in [(np.datetime64(150_900, "ms"), 150), (-800.5, -801), (-(2**63), -(2**63))]:
        elsewhere = not 100 <= second % 1000 < 200
        assert router.route_labels(0, 0, time) == [("elsewhere",) * elsewhere]
    assert router.route_labels(10, 179, 0) == [tuple(md.evaluate(model, 10, 179, 0))]
    for arguments, problem in [
        ((120, 30, 0), "swapped"),
        ((0, 0), "time"),
        ((0, 0, np.datetime64("NaT", "s")), "missing"),
        (([0, 1], [0, 1, 2], 0), "one length"),
    ]:
        with pytest.raises(InputError, match=problem):
            router.route(*arguments)
    with pytest.raises(InputError, match="out"):
        router.route([0], [0], [0], out=np.empty(2, np.int32))


@pytest.mark.native
def test_countries_match_shapely_on_their_borders(shared_data):
    normal = normalise(load_model(shared_data / "zones/ne_110m_countries.geojson", "NAME"))
    plan = plan_exact(normal, 1_000_000)
    assert plan.size <= 1_000_000
    areas = [(term.label, leaf.shape) for term in normal.terms for leaf in leaves_of(term.where)]
    vertices = shapely.get_coordinates([shape for _, shape in areas])
    middles = (vertices[1:] + vertices[:-1]) / 2
    scattered = vertices + np.random.default_rng(0).normal(0, 0.2, vertices.shape)
    points = np.vstack([vertices, middles, np.nextafter(middles, 0), scattered])
    lons, lats = points.clip((-180, -90), (180, 90)).T
    expected = [set() for _ in lats]
    for label, shape in areas:
        for n in np.flatnonzero(shapely.intersects_xy(shape, lons, lats)):
            expected[n].add(normal.labels[label])
    assert list(map(set, in_c(plan).route_labels(lats, lons))) == expected


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(-6, 6), st.integers(-6, 6)), min_size=3, max_size=12),
    st.sampled_from([1, 0.1, 1e-7]),
    st.sampled_from([0, 5_000]),
)
def test_lattice_polygons_match_shapely(corners, unit, allowance):
    ring = shapely.Polygon(np.array(corners) * unit)
    shape = shapely.make_valid(ring, method="structure", keep_collapsed=False)
    plan = plan_exact(Normal(("in",), (Term(0, Area(shape)),), "0" * 32), allowance)
    route = in_python(plan)["route"]
    lons, lats = np.mgrid[-13:14, -13:14].reshape(2, -1) * (unit / 2)
    found = [bool(route(*point)) for point in zip(lats.tolist(), lons.tolist(), strict=True)]
    assert found == shapely.intersects_xy(shape, lons, lats).tolist()


def check_distances(pairs):
    """Each pair's far end is in a disc that just reaches it, and not in one a micrometre less."""
    regions = {}
    for n, (centre, _, metres) in enumerate(pairs):
        regions[f"in {n}"] = md.Circle(centre, metres)
        if metres > 1e-6:
            regions[f"out {n}"] = md.Circle(centre, metres - 1e-6)
    plan = plan_exact(normalise(model_of(regions)), 0)
    ends = [(end.lat, end.lon) for _, end, _ in pairs]
    route = in_python(plan)["route"]
    for answers in (in_c(plan).route_labels(*np.transpose(ends)), [route(*end) for end in ends]):
        wrong = [
            pairs[n] for n, got in enumerate(answers) if f"in {n}" not in got or f"out {n}" in got
        ]
        assert wrong == []


@pytest.mark.native
def test_discs_match_the_published_geodesics(shared_data):
    rows = np.loadtxt(shared_data / "zones/GeodTest-70.dat").tolist()
    check_distances([(Point(*row[0:2]), Point(*row[3:5]), row[6]) for row in rows])


@pytest.mark.native
def test_discs_at_poles_the_equator_and_antipodes():
    starts = [Point(lat, 0) for lat in (0, 1e-12, 30, 89.9, -90)]
    ends = [Point(lat, lon) for lat in (0, -30, 30, 90) for lon in (0, 5e-6, 179.5, -180)]
    check_distances([(a, b, GEOD.inv(a.lon, a.lat, b.lon, b.lat)[2]) for a in starts for b in ends])


@pytest.mark.native
@pytest.mark.parametrize(("model", "labels"), [(md.Many(), ()), (md.Result("all"), ("all",))])
def test_models_without_a_place(model, labels):
    router = load_router(md.compile_router(model, "c"))
    assert router.route_labels(np.linspace(-90, 90, 9), 0) == [labels] * 9
    assert router.route_box(0, 0, 1, 1) == list(labels)


def test_plans_are_reproducible():
    first, second = (md.compile_router(mixed()[0], "c").files for _ in range(2))
    assert first == second


def test_the_header_works_from_cpp(tmp_path):
    model = model_of({AWKWARD: md.Box(0, 0, 1, 1)})
    main = """
        #include "zones.h"
        #include <stdio.h>
        int main() {
            int32_t label = -1;
            if (fs_zones_route(0.5, 0.5, nullptr, 0) != 1 || fs_zones_label(1)) return 1;
            fs_zones_route(1, 1, &label, 1);
            printf("%s %s", FS_ZONES_MODEL_HASH, fs_zones_label(label));
        }
    """
    router = md.compile_router(model, "c")
    native.write_sources(router.files | {"main.cpp": main}, tmp_path)
    # As an object first, or zig would build the C++ library.
    for arguments in (["-c", "main.cpp", "-o", "main.o"], ["main.o", "zones.c", "-o", "main"]):
        subprocess.run([*native.ZIG_CC, "-O2", "-Wall", *arguments], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "main"], capture_output=True, check=True).stdout
    assert printed.decode() == f"{md.model_hash(model)} {AWKWARD}"
