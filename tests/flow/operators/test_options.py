"""Worked examples of the operators' options, each whole, cut into single packets and restored."""

import json
from collections import deque

import pytest

from foreshock.clock import VirtualClock
from foreshock.flow import Engine
from tests.flow.operators.rig import graph_for, run

each_way = pytest.mark.parametrize("cuts", [[""], ["cut"], ["restore"]], ids=str)
NUMBERS = {"n": "collect(n)"}
BOX = {"south": 0, "west": 0, "north": 2, "east": 2}


def numbered(records):
    return [{"n": n, "k": "a"} | record for n, record in enumerate(records)]


def keyed(keys):
    return [{"k": key} for key in keys]


def timed(*times):
    return [{"t": time} for time in times]


def numbers(records):
    return [record["n"] for record in records]


def tapped(graph, pin, clock):
    waiting, seen = deque(), []
    engine = Engine(graph, clock, resources=[waiting])
    engine.tap(pin, lambda packet: seen.append(packet.value))
    return engine, seen


@each_way
@pytest.mark.parametrize(
    ("params", "records", "windows"),
    [
        ({"by": "count", "gap": 1}, keyed("aaba"), [[0, 1], [2], [3]]),
        ({"by": "count", "gap": 2}, keyed("ababba"), [[0, 2], [1, 3, 4], [5]]),
        ({"time": "t", "size": 9, "max_ahead": 5}, timed(1, 99, 5, 6, 2), [[0, 4, 2]]),
        ({"time": "t", "size": 9, "max_ahead": 0}, [{"t": 1}, {"t": 1, "wait": 1}], [[1]]),
        ({"time": "t", "size": 9, "max_items": 2}, timed(0, 1, 2, 9), [[0, 1], [3]]),
        (
            {"time": "t", "size": 4, "slide": 2, "max_items": 1},
            timed(0, 2, 4),
            [[0]] * 2 + [[2]] * 2,
        ),
        ({"time": "t", "gap": 3, "lateness": 9, "max_items": 2}, timed(0, 4, 2), [[0], [1]]),
        ({"by": "count", "size": 9, "max_items": 2}, keyed("aaab"), [[0, 1], [3]]),
        ({"by": "count", "size": 2, "max_items": 2}, keyed("aaa"), [[0, 1], [2]]),
    ],
)
def test_window(params, records, windows, cuts):
    emitted = run("window", numbered(records), cuts, key="k", aggregates=NUMBERS, **params)
    assert numbers(emitted["results"]) == windows
    assert not emitted["late"]


def test_max_items_spares_windows_that_gather_nothing():
    assert run("window", keyed("aaa"), by="count", size=3, max_items=1)["results"] == [{"count": 3}]


def test_a_session_by_count_closes_with_the_last_packet_of_its_gap():
    graph = graph_for("window", by="count", gap=2, key="k")
    engine, seen = tapped(graph, "op.results", VirtualClock(0))
    with engine:
        for record in keyed("abb"):
            assert not seen
            engine.inject("op", record)
        assert seen == [{"key": "a", "count": 1}]


@pytest.mark.parametrize(
    ("edit", "at_once", "at_the_end"),
    [
        ({"size": 20}, [[0, 1]], [[2, 3]]),
        ({"slide": 5}, [[0, 1]], [[2, 3], [2, 3]]),
        ({"size": None, "gap": 5}, [[0, 1]], [[2, 3]]),
        ({"time": None, "by": "count", "size": 1}, [[0, 1]], [[2], [3]]),
        ({"key": "n"}, [[0, 1]], [[2], [3]]),
        ({"max_open": 5}, [], [[0, 1, 2, 3]]),
    ],
)
def test_an_edit_to_a_windows_shape_emits_the_open_ones(edit, at_once, at_the_end):
    params, records = {"time": "t", "size": 10, "aggregates": NUMBERS}, numbered(timed(1, 2, 3, 4))
    engine, seen = tapped(graph_for("window", **params), "op.results", VirtualClock(0))
    with engine:
        for record in records[:2]:
            engine.inject("op", record)
        engine.swap(graph_for("window", **params | edit))
        engine.step()
        assert numbers(seen) == at_once
        for record in records[2:]:
            engine.inject("op", record)
        engine.finish()
    assert numbers(seen) == at_once + at_the_end


def right(time, **more):
    return {"t": time, "right": True, **more}


@each_way
@pytest.mark.parametrize(
    ("params", "records", "pairs", "evicted"),
    [
        ({}, [*timed(0, 1), right(3), right(3, k="b"), *timed(9)], [(1, 2)], []),
        ({}, [right(0), right(1), *timed(2)], [(2, 0), (2, 1)], []),
        ({"timeout": 5}, [*timed(0), right(0, wait=4), right(0, wait=1)], [(0, 1)], []),
        ({"timeout": 5, "how": "left"}, [*timed(0), right(0, wait=5)], [(0, None)], []),
        ({"max_held": 2}, [*timed(0, 0, 0), right(0)], [(1, 3), (2, 3)], [0]),
        ({"max_held": 1}, [right(0), right(0), *timed(0)], [(2, 1)], [0]),
        ({"max_held": 1, "how": "left"}, [*timed(0, 0), right(0)], [(0, None), (1, 2)], [0]),
    ],
)
def test_join(params, records, pairs, evicted, cuts):
    emitted = run("join", numbered(records), cuts, key="k", time="t", within=2, **params)
    found = [(each["left"]["n"], each["right"] and each["right"]["n"]) for each in emitted["out"]]
    assert (found, numbers(emitted["evicted"])) == (pairs, evicted)


def test_a_join_times_out_with_no_further_packet():
    graph = graph_for("join", key="k", time="t", within=2, timeout=5, how="left")
    engine, seen = tapped(graph, "op.out", clock := VirtualClock(0))
    with engine:
        engine.inject("op.left", {"k": "a", "t": 0})
        for seconds, count in [(4, 0), (1, 1)]:
            clock.advance(seconds)
            engine.step()
            assert len(seen) == count


@each_way
@pytest.mark.parametrize(
    ("lateness", "times", "order"),
    [
        (0, [2, 1, 3], [2, 1, 3]),
        (2, [2, 1, 3, 0, 9, 8], [1, 0, 2, 3, 8, 9]),
        (9, [2, "1970-01-01T00:00:01Z", None, 0], [0, "1970-01-01T00:00:01Z", 2]),
    ],
)
def test_sort_by_lateness(lateness, times, order, cuts):
    assert run("sort", timed(*times), cuts, by="t", lateness=lateness)["out"] == timed(*order)


@each_way
@pytest.mark.parametrize(("every", "even"), [(False, [2]), (True, [2, 4])])
def test_switch(every, even, cuts):
    cases = {"big": "t > 2", "even": "t % 2 == 0"}
    emitted = run("switch", timed(1, 2, "unfit", 3, 4), cuts, cases=cases, every=every)
    assert emitted == {"big": timed(3, 4), "even": timed(*even), "otherwise": timed(1)}


@pytest.mark.parametrize(
    ("params", "made"),
    [
        ({"value": "a * 2"}, 2),
        ({"fields": {"b": "a"}, "keep": False}, {"b": 1}),
        ({"drop": ["wait", "absent"]}, {"a": 1}),
        ({"drop": ["a", "wait"], "fields": {"b": "a"}}, {"b": 1}),
        ({"stream_as": "s", "created_as": "a"}, {"a": 7, "wait": 7, "s": "feed"}),
        ({"stream_as": "s", "keep": False}, {"s": "feed"}),
    ],
)
def test_map(params, made):
    given = {"a": 1, "wait": 7}
    assert run("map", [given], **params)["out"] == [made]
    assert given == {"a": 1, "wait": 7}


def test_zones_from_a_file(tmp_path):
    features = [
        {
            "type": "Feature",
            "properties": {"area": name},
            "geometry": {"type": "Polygon", "coordinates": [[[0, 0], [east, 0], [0, 2], [0, 0]]]},
        }
        for name, east in [("near", 2), ("wide", 8)]
    ]
    file = tmp_path / "zones.geojson"
    file.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    places = numbered({"lat": 0.5, "lon": lon} for lon in (0.5, 4, "unfit", None, 9))
    emitted = run("zone_router", places, file=str(file), label="area", pins=["near"])
    assert [each["zones"] for each in emitted["inside"]] == [["near", "wide"], ["wide"]]
    assert (numbers(emitted["near"]), numbers(emitted["outside"])) == ([0], [4])


@pytest.mark.parametrize(
    ("time", "records"),
    [
        ("t", timed(59.5, 60.5, 121, None)),
        ("t", timed(*(f"1970-01-01T00:0{minute}:30" for minute in range(3)), "unfit")),
        (None, [{"wait": 30}, {"wait": 60}, {"wait": 60}]),
    ],
)
@pytest.mark.parametrize(
    "period",
    [
        {"during": {"start": "1970-01-01T00:01:00Z", "end": "1970-01-01T00:02:00Z"}},
        {"daily": {"start": "00:01", "end": "00:02"}},
    ],
)
def test_timed_zones(period, time, records):
    places = numbered({"lat": 1, "lon": 1} | record for record in records)
    emitted = run("zone_router", places, zones={"z": {"box": BOX, **period}}, time=time)
    assert (numbers(emitted["inside"]), numbers(emitted["outside"])) == ([1], [0, 2])
