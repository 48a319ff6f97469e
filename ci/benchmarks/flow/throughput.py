"""The same counts from every engine, each in a process of its own."""

import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from ci.benchmarks import Figure
from ci.benchmarks.flow import node_red_peer
from ci.benchmarks.flow.workload import LINES, Workload, in_own_process, write_workload

_ROUNDS = 3
_UNIT = "messages per CPU second"
_EXACTLY_ONCE = '\n[faults]\nguarantee = "exactly_once"\nstore = "store/flow.db"\n'


def figures(folder: Path) -> Iterator[Figure]:
    workload = write_workload(folder / "once", LINES)
    # In turns, so that a busy spell of the machine falls on all alike.
    rounds = [
        (_ours(workload)[0], _ours(workload, _EXACTLY_ONCE)[0], _bytewax(workload))
        for _ in range(_ROUNDS)
    ]
    plain, durable, bytewax = map(max, zip(*rounds, strict=True))
    node_red = max(_node_red(workload) for _ in range(_ROUNDS))
    yield Figure("in memory", plain, bytewax or None, "Bytewax", _UNIT, "twice it")
    yield Figure("in memory", plain, node_red, "Node-RED", _UNIT, "8 times it")
    yield Figure("exactly once", durable, bytewax or None, "Bytewax in memory", _UNIT, "as much")
    tenfold = write_workload(folder / "tenfold", 10 * LINES)
    for name, faults in (("in memory", ""), ("exactly once", _EXACTLY_ONCE)):
        small, large = _ours(workload, faults)[1], _ours(tenfold, faults)[1]
        yield Figure(f"{name}, ten times the input", large, small, "once", "MB at peak", "flat")


def _ours(workload: Workload, faults: str = "") -> tuple[float, float]:
    file, store = workload.source.with_name("counts.toml"), workload.source.with_name("store")
    file.write_text(Path(__file__).with_name(file.name).read_text(encoding="utf-8") + faults)
    store.mkdir()
    workload.sink.write_bytes(b"")
    seconds, peak_mb = in_own_process("ours", file)
    workload.check_sink("Foreshock")
    shutil.rmtree(store)
    return workload.lines / seconds, peak_mb


def _bytewax(workload: Workload) -> float:
    """0 on the Pythons for which it has no wheel."""
    if not find_spec("bytewax"):
        return 0.0
    workload.sink.write_bytes(b"")
    seconds: float = in_own_process("bytewax_peer", workload.source, workload.sink)
    workload.check_sink("Bytewax")
    return workload.lines / seconds


def _node_red(workload: Workload) -> float:
    workload.sink.write_bytes(b"")
    seconds = node_red_peer.cpu_seconds(workload)
    workload.check_sink("Node-RED")
    return workload.lines / seconds
