"""What the budget planner promises beyond points: exactness, time, boxes, size and safe tables."""

import re
import struct
import zlib

import numpy as np
import pytest
import shapely

from ci.benchmarks._instructions import count_instructions
from ci.benchmarks.zones.mcu import route_on_board
from foreshock_codegen import native
from foreshock_codegen import zones as md
from foreshock_codegen.errors import InputError
from foreshock_codegen.zones import KM
from foreshock_codegen.zones.budget import plan_budget
from foreshock_codegen.zones.normal import normalise
from foreshock_codegen.zones.plot import plot_cover
from tests.zones import harness
from tests.zones.harness import box, for_board, points, three_cities, zone

DECLARATIONS = """
typedef struct { int32_t south, west, north, east; } fs_zones_box;
bool fs_zones_check(const uint8_t *, size_t);
size_t fs_zones_route(const uint8_t *, int32_t, int32_t, int64_t, uint16_t *, size_t);
size_t fs_zones_route_box(const uint8_t *, const fs_zones_box *, int64_t, uint16_t *, size_t);
"""
STAR = shapely.Polygon([(0, 0), (3, 1), (6, -1), (4, 2), (7, 5), (3, 3), (1, 6), (1.5, 2.5)])
HOLED = STAR - shapely.box(2.5, 1.5, 3, 2)


def timed_model():
    square = md.Polygon(box(0, 0, 1, 1))
    return (
        md.Many()
        .branch(zone(square & md.During(1000, 2000), "once"))
        .branch(zone(square & md.Daily("22:00", "06:00"), "night"))
        .branch(zone(square & ~md.Daily("22:00", "06:00"), "day"))
    )


class Node:
    """Code with every feature, into which tables are swapped."""

    def __init__(self):
        self.own = for_board(timed_model(), None)
        library = native.load_library(self.own.files, DECLARATIONS)
        self.ffi, self.lib = library.ffi, library.lib
        self.ids = self.ffi.new("uint16_t[]", 16)

    def swap(self, data):
        # From the heap, and of just this size, so that the sanitizer sees any read beyond it.
        self._memory = np.frombuffer(data, np.uint8).copy()
        self.table = self.ffi.from_buffer("uint8_t[]", self._memory)
        return self.lib.fs_zones_check(self.table, len(data))

    def route(self, lat, lon, time=0):
        position = (round(lat * 1e7), round(lon * 1e7))
        return self._ids(self.lib.fs_zones_route(self.table, *position, time, self.ids, 16))

    def route_box(self, *edges):
        query = self.ffi.new("fs_zones_box *", [round(edge * 1e7) for edge in edges])
        return self._ids(self.lib.fs_zones_route_box(self.table, query, 0, self.ids, 16))

    def accepted(self, lats, lons):
        return np.array([bool(self.route(*point)) for point in zip(lats, lons, strict=True)])

    def _ids(self, count):
        return list(self.ids)[:count]


@pytest.fixture(scope="module")
def node():
    return Node()


@pytest.fixture
def rng():
    return np.random.default_rng(8)


def in_python(model):
    module = {}
    exec(md.compile_router(model, "python", 0.1).files["zones.py"], module)
    return module


@pytest.mark.native
@pytest.mark.parametrize(
    "shape", [HOLED, shapely.Polygon([(-180, -90), (180, 89), (180, 90), (-180, 90)])]
)
def test_an_exact_polygon_errs_only_within_centimetres(node, rng, shape):
    rings = [points(*(pair[::-1] for pair in ring.coords)) for ring in shapely.get_rings(shape)]
    assert node.swap(for_board(zone(md.Polygon(rings[0], rings[1:])), None).table)
    lats, lons = harness.joined(harness.at_boundary(rng, shape, 4000), harness.uniform(rng, 500))
    found = node.accepted(lats, lons)
    assert found[shapely.intersects_xy(shape, lons, lats)].all()
    off_seams = found & (np.abs(lons) < 179.9) & (np.abs(lats) < 89.9)
    assert shapely.distance(shape, shapely.points(lons, lats)[off_seams]).max() < 5e-7


@pytest.mark.native
@pytest.mark.parametrize(
    ("lat", "lon", "radius"), [(55, 37, 30 * KM), (89.99, 180, 3 * KM), (0, 0, 0), (-9, 180, 0.3)]
)
def test_an_exact_circle_errs_only_within_centimetres(node, rng, lat, lon, radius):
    assert node.swap(for_board(zone(md.Circle(md.Point(lat, lon), radius)), None).table)
    lats, lons = harness.at_distances(rng, lat, lon, np.abs(radius + harness.nudges(rng, 4000, 50)))
    beyond = harness.distances(lat, lon, lats, lons) - radius
    found = node.accepted(lats, lons)
    assert found[beyond <= 0].all()
    assert beyond[found].max() < 0.08


@pytest.mark.native
@pytest.mark.parametrize("budget", [None, 0.01])
def test_a_negation_loses_nothing_and_keeps_its_hole(node, rng, budget):
    hole = md.Circle(md.Point(0.5, 0.5), 20 * KM)
    assert node.swap(for_board(zone(md.Polygon(box(0, 0, 1, 1)) & ~hole), budget).table)
    lats, lons = harness.at_distances(rng, 0.5, 0.5, 20 * KM + harness.nudges(rng, 2000, 15 * KM))
    metres = harness.distances(0.5, 0.5, lats, lons)
    found = node.accepted(lats, lons)
    assert found[metres > 20 * KM].all()
    assert not found[metres < 15 * KM].any()


@pytest.mark.native
@pytest.mark.parametrize("budget", [None, 0.1])
def test_time_windows(node, rng, budget):
    assert node.swap(for_board(timed_model(), budget).table)
    python = in_python(timed_model())
    edges = np.add.outer([0, 1000, 2000, 6 * 3600, 22 * 3600, -2 * 3600, -18 * 3600], [-1, 0])
    for time in [*edges.ravel().tolist(), *rng.integers(-(2**40), 2**40, 200).tolist()]:
        by_night = not 6 <= time // 3600 % 24 < 22
        expected = [int(by_night)] + [2] * (1000 <= time < 2000)
        assert node.route(0.5, 0.5, time) == python["route_ids"](0.5, 0.5, time) == expected


@pytest.mark.native
def test_schedules_that_overlap_share_their_label_s_budget(node, rng):
    model = md.Many()
    for step in range(4):
        disc = md.Circle(md.Point(0, step / 5000), 9 * KM)
        model.branch(zone(disc & md.During(0, 100 + step)))
    router = for_board(model)
    assert node.swap(router.table)
    lats, lons = harness.uniform(rng, 20_000, (-0.1, -0.1, 0.1, 0.1))
    inside = harness.distances(0, 0, lats, lons) <= 9 * KM
    assert 0 < node.accepted(lats, lons).sum() / inside.sum() - 1 < router.excess["zone"] <= 0.1


@pytest.mark.native
@pytest.mark.parametrize("budget", [None, 0.1])
def test_a_box_gets_the_zones_that_it_touches(node, rng, budget):
    model = harness.from_shapely(HOLED)
    assert node.swap(for_board(model, budget).table)
    python = in_python(model)
    corners, sizes = rng.uniform(-2, 8, (1500, 2)), 10 ** rng.uniform(-4, 0.7, (1500, 2))
    for south, west, north, east in np.hstack([corners, corners + sizes]).tolist():
        gap = HOLED.distance(shapely.box(west, south, east, north))
        found = bool(node.route_box(south, west, north, east))
        assert found if gap == 0 else not found or gap < (1.5 if budget else 5e-7)
        if budget:
            assert bool(python["route_box"](south, west, north, east)) == found


@pytest.mark.native
def test_a_box_may_cross_the_antimeridian(node):
    model = md.Many()
    for label, lon in {"east": 175, "middle": 0, "west": -175}.items():
        model.branch(zone(md.Circle(md.Point(0, lon), 50 * KM), label))
    assert node.swap(for_board(model).table)
    assert node.route_box(-1, 170, 1, -170) == [0, 2]
    assert node.route_box(-1, -170, 1, 170) == [1]
    assert in_python(model)["route_box"](-1, 170, 1, -170) == ["east", "west"]


@pytest.fixture(scope="module")
def tables(node):
    return [node.own.table, for_board(timed_model()).table, for_board(three_cities()).table]


@pytest.mark.native
def test_a_damaged_table_is_refused(node, tables):
    for table in tables:
        assert node.swap(table)
        for at in range(len(table)):
            assert not node.swap(table[:at])
            assert not node.swap(table[:at] + bytes([table[at] ^ 16]) + table[at + 1 :])


@pytest.mark.native
def test_a_wrong_table_with_a_right_checksum_is_refused_or_safe(node, tables):
    for table in tables:
        verdicts = set()
        for at in range(8, len(table)):
            for byte in (0, 2, 0x7F, 0xFF, table[at] ^ 4):
                body = table[8:at] + bytes([byte]) + table[at + 1 :]
                sound = node.swap(table[:4] + struct.pack("<I", zlib.crc32(body)) + body)
                verdicts.add(sound)
                if sound:
                    ids = node.route(0.5, 0.5, 1500) + node.route(55.9, 37.9)
                    ids += node.route_box(-90, -180, 90, 180)
                    assert max(ids, default=0) < max(struct.unpack_from("<H", body, 2)[0], 1)
        assert verdicts == {False, True}


@pytest.mark.native
def test_code_refuses_a_table_that_needs_more_of_it(tables):
    library = native.load_library(for_board(three_cities()).files, DECLARATIONS)
    buffers = [library.ffi.new("uint8_t[]", table) for table in tables]
    verdicts = [library.lib.fs_zones_check(each, len(each) - 1) for each in buffers]
    assert verdicts == [False, False, True]


def test_a_table_that_is_too_large_says_what_would_fit():
    size = for_board(three_cities(), 0.01).size
    assert for_board(three_cities(), 0.01, size).size == size
    with pytest.raises(InputError, match=f"needs {size} bytes") as caught:
        for_board(three_cities(), 0.01, size // 2)
    share = float(re.search(r"share of ([\d.]+),", caught.value.remedy)[1])
    assert for_board(three_cities(), share).size <= size // 2
    with pytest.raises(InputError, match="No share"):
        for_board(three_cities(), 0.3, 50)


@pytest.mark.parametrize("suffix", [".png", ".svg"])
def test_the_cover_is_drawn(tmp_path, suffix):
    path = tmp_path / f"cover{suffix}"
    plot_cover(plan_budget(normalise(harness.from_shapely(HOLED, r"$\bad{$")), 0.1), path)
    assert (b"PNG" if suffix == ".png" else b"#e8590c") in path.read_bytes()


@pytest.mark.renode
def test_a_cortex_m0_gives_the_host_s_answers(rng):
    router = for_board(three_cities(), 0.01)
    lats, lons = harness.joined(
        harness.at_distances(rng, 55.755841, 37.617563, rng.uniform(0, 220 * KM, 40)),
        harness.at_distances(rng, 55.177972, 82.9735, rng.uniform(0, 5 * KM, 40)),
    )
    expected = harness.route(harness.load(router), router, lats, lons)
    run = route_on_board(router, lats, lons)
    assert [[router.labels[label] for label in ids] for ids in run.answers] == expected
    assert {len(labels) for labels in expected} == {0, 1, 2}


@pytest.mark.renode
def test_the_instruction_counter_counts():
    source = """#include "bench.h"
    void fs_bench(uint8_t *output) {
        fs_bench_start();
        __asm__ volatile("nop; nop; nop");
        fs_bench_stop();
        output[1] = 7;
    }
    """
    run = count_instructions({"nops.c": source}, "cortex-m4", 2)
    assert (run.instructions, run.output) == ([3], b"\0\7")
