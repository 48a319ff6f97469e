from hypothesis import given
from hypothesis import strategies as st

from tests.flow.operators.rig import cuts, quick, run, streams


@quick
@given(streams(), cuts)
def test_stateless_operators(records, cuts):
    assert run("merge", records, cuts)["out"] == records
    assert run("filter", records, cuts, where="1 / t > 0")["out"] == [
        each for each in records if each["t"] > 0
    ]
    assert run("map", records, cuts, fields={"t": "t * 2"})["out"] == [
        each | {"t": each["t"] * 2} for each in records
    ]
    got = run("switch", records, cuts, cases={"high": "t > 3", "some": "t > 0"})
    for pin, times in {
        "high": range(4, 999),
        "some": (1, 2, 3),
        "otherwise": range(-999, 1),
    }.items():
        assert got[pin] == [each for each in records if each["t"] in times]


@quick
@given(streams(), cuts, st.integers(1, 5), st.sampled_from([1, -1]))
def test_sort(records, cuts, count, sign):
    held, expected = [], []
    for each in records:
        while any(other["at"] + 3 <= each["at"] for other in held):
            expected.append(held.pop(0))
        held = sorted([*held, each], key=lambda r: sign * r["t"])
        if len(held) > count:
            expected.append(held.pop(0))
    got = run("sort", records, cuts, by="t", count=count, seconds=3, descending=sign < 0)
    assert got["out"] == expected + held


@quick
@given(streams(), cuts)
def test_dedupe(records, cuts):
    passed = []
    for each in records:
        if not any(r["t"] == each["t"] and r["at"] + 5 > each["at"] for r in passed[-3:]):
            passed.append(each)
    assert run("dedupe", records, cuts, key="t", seconds=5, max_keys=3)["out"] == passed


@quick
@given(streams(), cuts)
def test_throttle(records, cuts):
    tokens, passed, free, due = {"a": 2, "b": 2}, [], {"a": 0, "b": 0}, {}
    for each in records:
        tokens = {key: min(2, count + each["wait"] / 2) for key, count in tokens.items()}
        if tokens[each["k"]] >= 1:
            tokens[each["k"]] -= 1
            passed.append(each)
        due[each["n"]] = max(free[each["k"]], each["at"])
        free[each["k"]] = due[each["n"]] + 2
    assert run("throttle", records, cuts, key="k", rate=0.5, burst=2)["out"] == passed
    delayed = run("throttle", records, cuts, key="k", rate=0.5, excess="delay")["out"]
    assert delayed == sorted(records, key=lambda r: due[r["n"]])


@quick
@given(streams(), cuts, st.integers(0), st.sampled_from(["t", "at"]))
def test_left_join(records, cuts, sides, time):
    records = [each | {"right": sides >> each["n"] % 5 & 1} for each in records]
    timely = [
        r
        for r in records
        if all(o[time] - 3 <= r[time] for o in records[: r["n"]] if o["right"] == r["right"])
    ]
    expected = []
    for left in (each for each in timely if not each["right"]):
        rights = [r for r in timely if r["right"] and r["k"] == left["k"]]
        rights = [r for r in rights if abs(r[time] - left[time]) <= 2]
        expected += [{"key": left["k"], "left": left, "right": r} for r in rights or [None]]
    timing = {"time": "t", "lateness": 3} if time == "t" else {}
    got = run("join", records, cuts, key="k", within=2, how="left", **timing)
    assert sorted(got["out"], key=repr) == sorted(expected, key=repr)
    assert got["late"] == [each for each in records if each not in timely]


@quick
@given(st.lists(st.tuples(st.integers(-2, 7), st.integers(-2, 2)), max_size=9), cuts)
def test_zone_router(places, cuts):
    boxes = {"low": (-0.5, 3.5), "high": (2.5, 5.5)}
    zones = {
        name: {"box": {"south": south, "north": north, "west": -9, "east": 9}}
        for name, (south, north) in boxes.items()
    }
    records = [{"lat": lat, "lon": lon} for lat, lon in places]
    labelled = [
        each | {"zones": sorted(name for name, (s, n) in boxes.items() if s < each["lat"] < n)}
        for each in records
    ]
    bad = {"lat": 95, "lon": 0}
    got = run("zone_router", [bad, *records], cuts, zones=zones, split=True, pins=["low"])
    assert got["inside"] == [each | {"zone": zone} for each in labelled for zone in each["zones"]]
    assert got["outside"] == [each for each in labelled if not each["zones"]]
    assert got["low"] == [each for each in labelled if "low" in each["zones"]]
