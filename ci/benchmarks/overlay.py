"""The ring and the trees in `foreshock overlay simulate`, beside plain publish/subscribe."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ci.benchmarks import Figure
from foreshock.overlay.network import load_driver

_PLAIN = "plain publish/subscribe"
_SEEDS = 5
_PROBES = {
    "lookup": "lookup",
    "leader": "leader to its followers",
    "zone": "alert to a zone",
    "wide": "alert to 200 scattered nodes",
}


@dataclass(frozen=True)
class Run:
    result: dict[str, Any]
    seconds: float
    megabytes: float


def figures() -> Iterator[Figure]:
    load_driver()  # Compiled once, before anything is timed.
    thousand = _simulate("--nodes 1000")
    yield from _scale("1,000 nodes", thousand, "at most 2.6", "under 30")
    yield _ours("overlay state", thousand.result["state_bytes"], "bytes", "under 4,096")
    yield from _costs(thousand.result["costs"])
    yield from _stretch(thousand)
    yield from _healing()
    yield from _scale("10,000 nodes", _simulate("--nodes 10000"), "at most 3.4", "under 300")


def _simulate(options: str) -> Run:
    """The whole command. A broken invariant shows in the figures, and on stderr."""
    command = [sys.executable, "-m", "foreshock", "overlay", "simulate", "--json"]
    began = time.monotonic()
    with subprocess.Popen([*command, *options.split()], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        result = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    return Run(result, time.monotonic() - began, usage.ru_maxrss / 1024)


def _ours(name: str, value: float, unit: str, target: str = "") -> Figure:
    return Figure(name, value, None, None, unit, target)


def _scale(size: str, run: Run, hops_target: str, time_target: str) -> Iterator[Figure]:
    result = run.result
    yield _ours(f"{size}, mean route", result["mean_hops"], "hops", hops_target)
    yield _ours(f"{size}, misdelivered or lost", result["misdelivered"] + result["lost"], "", "0")
    yield _ours(f"{size}, upkeep", result["upkeep"], "messages/s a node", "under 0.2")
    yield _ours(f"{size}, run time", run.seconds, "s", time_target)
    yield _ours(f"{size}, memory", run.megabytes, "MB", "under 2,048")
    for hop, rules in enumerate(result["hop_rules"], 1):
        for rule, count in rules.items():
            if count:
                yield _ours(f"{size}, hop {hop} chosen by {rule}", count, "times")


def _costs(costs: dict[str, dict[str, float]]) -> Iterator[Figure]:
    for kind, title in _PROBES.items():
        for key, what, unit in (
            ("median_ms", "median latency", "ms"),
            ("p99_ms", "99th percentile latency", "ms"),
            ("packets", "traffic", "MQTT packets"),
        ):
            ours, plain = costs[kind][key], costs[kind][f"plain_{key}"]
            yield Figure(f"{title}, {what}", ours, plain, _PLAIN, unit)


def _stretch(thousand: Run) -> Iterator[Figure]:
    one_broker = "--nodes 1000 --brokers 1"
    pairs = {
        "16 brokers": (thousand, _simulate("--nodes 1000 --no-proximity")),
        "one broker": (_simulate(one_broker), _simulate(f"{one_broker} --no-proximity")),
    }
    for name, runs in pairs.items():
        near, blind = (run.result["costs"]["lookup"]["stretch"] for run in runs)
        yield Figure(f"route stretch, {name}", near, blind, "without proximity selection", "times")


def _healing() -> Iterator[Figure]:
    options = "--nodes 1000 --fail 0.1 --loss 0.05 --seed"
    results = [_simulate(f"{options} {seed}").result for seed in range(_SEEDS)]
    title = f"10% failed with 5% loss, worst of {_SEEDS} seeds"
    delivery = min(result["multicast_delivery"] for result in results)
    yield _ours(f"{title}, alerts delivered after 60 s", 100 * delivery, "%", "100")
    whole = _simulate(f"{options} 0 --wide-tree 1000").result["multicast_delivery"]
    yield _ours("alerts delivered after 60 s, with a tree of all 1,000", 100 * whole, "%", "100")
    for key, what, unit, target in (
        ("duplicates", "duplicates", "", "0"),
        ("misdelivered", "misdelivered", "", "0"),
        ("upkeep", "upkeep", "messages/s a node", "under 0.2"),
    ):
        yield _ours(f"{title}, {what}", max(result[key] for result in results), unit, target)
