import math
from collections import defaultdict

from hypothesis import given
from hypothesis import strategies as st

from tests.flow.operators.rig import cuts, quick, run, streams

NAMES = ["sum", "mean", "min", "max", "first", "last", "collect"]
KEYED = {"key": "k", "aggregates": {"count": "count()"} | {name: f"{name}(n)" for name in NAMES}}


def summary(key, members, **span):
    ns = [each["n"] for each in members]
    totals = [sum(ns), sum(ns) / len(ns), min(ns), max(ns), ns[0], ns[-1], ns]
    return {"key": key, **span, "count": len(ns), **dict(zip(NAMES, totals, strict=True))}


@quick
@given(streams(), cuts, st.sampled_from([2, 3, 5]), st.integers(0, 4), st.sampled_from(["t", "at"]))
def test_time_windows(records, cuts, slide, lateness, time):
    windows, late, newest = defaultdict(list), [], -math.inf
    for each in records:
        newest = max(newest, each[time])
        starts = [s for s in range(each[time] - 4, each[time] + 1) if s % slide == 0]
        starts = [s for s in starts if s + 5 > newest - lateness]
        late += [] if starts else [each]
        for start in starts:
            windows[start, each["k"]].append(each)
    timing = {"time": "t", "lateness": lateness} if time == "t" else {}
    got = run("window", records, cuts, size=5, slide=slide, packets=True, **timing, **KEYED)
    ordered = [(at, sorted(windows[at], key=lambda r: r[time])) for at in sorted(windows)]
    assert got["results"] == [summary(k, rs, start=s, end=s + 5) for (s, k), rs in ordered]
    assert [each.values for each in got["containers"]] == [rs for _, rs in ordered]
    assert got["late"] == late


@quick
@given(streams(), cuts, st.integers(0, 8))
def test_sessions(records, cuts, lateness):
    got = run("window", records, cuts, gap=3, time="t", lateness=lateness, **KEYED)
    for each in got["late"]:
        assert each["t"] < max(r["t"] for r in records[: each["n"]]) - lateness
    groups = []
    for each in sorted(records, key=lambda r: (r["k"], r["t"])):
        if each in got["late"]:
            continue
        if not groups or groups[-1][-1]["k"] != each["k"] or each["t"] >= groups[-1][-1]["t"] + 3:
            groups.append([])
        groups[-1].append(each)
    expected = [summary(g[0]["k"], g, start=g[0]["t"], end=g[-1]["t"] + 3) for g in groups]
    assert got["results"] == sorted(expected, key=lambda r: (r["end"], r["key"]))


@quick
@given(streams(), cuts, st.integers(1, 3))
def test_count_windows(records, cuts, slide):
    got = run("window", records, cuts, by="count", size=3, slide=slide, **KEYED)["results"]
    for key in "ab":
        own = [each for each in records if each["k"] == key]
        expected = [summary(key, own[start : start + 3]) for start in range(0, len(own), slide)]
        assert [each for each in got if each["key"] == key] == expected


def test_an_idle_stream_closes_only_its_open_windows():
    records = [{"t": 1}, {"t": 2, "wait": 5}, {"t": 3, "wait": 60}, {"t": 11}]
    got = run("window", records, size=10, time="t", idle=2)
    assert [each["count"] for each in got["results"]] == [2, 1]
    assert got["late"] == [records[2]]


def test_bad_packets_and_those_past_a_bound_leave_no_trace():
    records = [{"k": k, "n": n} for k, n in [("a", 1), ("a", "x"), ("b", 2), ("a", 3)]]
    got = run("window", records, size=9, max_open=1, **KEYED)
    assert [each["collect"] for each in got["results"]] == [[1, 3]]
