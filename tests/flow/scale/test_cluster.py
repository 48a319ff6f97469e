import os
import random
import signal
import socket
from collections import defaultdict
from pathlib import Path

import pytest

from foreshock import cluster
from foreshock.clock import VirtualClock
from foreshock.flow import Block, Engine, FlowSpec, Output, Registry, check
from foreshock_codegen.errors import InputError
from tests.support import foreshock

PLUG_IN = str(Path(__file__).with_name("plug_in.py"))
WINDOW = {"kind": "window", "key": "key", "aggregates": {"n": "count()", "sum": "sum(value)"}}
BLOCKS = {
    "map": {"kind": "map", "fields": {"inverse": "1 / (value - 13)"}},
    "tumbling": WINDOW | {"time": "time", "size": 10, "packets": True},
    "sliding": WINDOW | {"time": "time", "size": 10, "slide": 4, "lateness": 1},
    "session": WINDOW | {"time": "time", "gap": 2},
    "counted": WINDOW | {"by": "count", "size": 3, "slide": 2},
    "clocked": WINDOW | {"size": 2},
    "totals": {"kind": "totals"},
}


class Feed(Block):
    out = Output(dict)
    records = ()

    def poll(self):
        self.out.emit_many(self.records)
        self.records = ()


@pytest.fixture(scope="module")
def client():
    with cluster.connect("2") as client:
        yield client


def batches(count=4):
    chance = random.Random(1)
    return [
        [
            {
                "time": 20 * batch + index / 5 + chance.uniform(-3, 0),
                "key": f"k{chance.randrange(9)}",
                "value": chance.randrange(100),
                "lat": chance.uniform(-2, 2),
                "lon": chance.uniform(-2, 2),
            }
            for index in range(100)
        ]
        for batch in range(count)
    ]


def graph_of(blocks, on=None, wires=None, **more):
    spec = {
        "plugins": [PLUG_IN],
        "blocks": {"feed": {"kind": "feed"}} | blocks,
        "wires": wires or [f"feed -> {name}" for name in blocks],
        "cluster": on and {"on": on, "blocks": list(blocks)} | more,
    }
    return check(FlowSpec.model_validate(spec), Registry({"feed": Feed}))


def run(graph, records, folder=Path(), between=None, restore=None, finish=True):
    """What each block emitted, in order across its pins, and the engine."""
    seen, clock = defaultdict(list), VirtualClock(0)
    with Engine(graph, clock, folder=folder, restore=restore) as engine:
        for name, block in graph.blocks.items():
            for pin in block.signature.outputs:
                engine.tap(f"{name}.{pin}", lambda p, n=name, pin=pin: seen[n].append((pin, p)))
        for index, batch in enumerate(records):
            if between:
                between(index, engine)
            engine.blocks["feed"].records = batch
            engine.step()
            clock.advance(1)
        if finish:
            engine.finish()
    return seen, engine


def rejected(engine):
    return {name: each.rejected for name, each in engine.metrics().blocks.items()}


def test_results_and_their_order_survive_the_death_of_workers(client, tmp_path, caplog):
    def kill(index, _):
        if index == 1:
            os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)
        if index == 3:
            (tmp_path / "kill-totals").touch()

    expected, alone = run(graph_of(BLOCKS), batches())
    found, spread = run(graph_of(BLOCKS, client.scheduler.address), batches(), tmp_path, kill)
    assert found == expected
    assert all(expected[name] for name in BLOCKS)
    assert "late" in dict(expected["session"])
    assert not any(each.restarts for each in spread.metrics().blocks.values())
    assert rejected(spread) == rejected(alone)
    assert rejected(alone)["map"] == rejected(alone)["totals"] > 0
    assert not (tmp_path / "kill-totals").exists()
    assert "off the cluster" not in caplog.text


def test_the_work_is_done_in_other_processes(client):
    seen, _ = run(graph_of({"pid": {"kind": "process_id"}}, client.scheduler.address), batches(1))
    assert len(seen["pid"]) == 100
    assert os.getpid() not in {packet.value for _, packet in seen["pid"]}


def test_windows_by_zone(client, caplog):
    zones = {
        "north": {"centre": {"lat": 1, "lon": 0}, "radius_km": 100},
        "south": {"centre": {"lat": -1, "lon": 0}, "radius_km": 100},
    }
    blocks = {
        "route": {"kind": "zone_router", "zones": zones, "split": True},
        "count": WINDOW | {"key": "zone", "time": "time", "size": 10},
    }
    wires = ["feed -> route", "route.inside -> count"]
    expected, _ = run(graph_of(blocks, None, wires), batches(2))
    found, _ = run(graph_of(blocks, client.scheduler.address, wires), batches(2))
    assert {p.value["key"] for pin, p in expected["count"] if pin == "results"} == set(zones)
    assert found == expected
    assert "off the cluster" not in caplog.text


def test_edits_move_blocks_on_and_off_the_cluster_with_their_state(client):
    address = client.scheduler.address
    graphs = [graph_of(BLOCKS, address, partitions=2), graph_of(BLOCKS), graph_of(BLOCKS, address)]
    found, _ = run(graph_of(BLOCKS), batches(3), between=lambda i, engine: engine.swap(graphs[i]))
    assert found == run(graph_of(BLOCKS), batches(3))[0]


def test_a_checkpoint_is_the_same_as_without_a_cluster(client):
    _, spread = run(graph_of(BLOCKS, client.scheduler.address), batches(2), finish=False)
    _, alone = run(graph_of(BLOCKS), batches(2), finish=False)
    assert spread.snapshot() == alone.snapshot()


def test_a_batch_that_needs_the_engine_is_done_there(client, caplog):
    graph = graph_of({"slow": {"kind": "delayed"}}, client.scheduler.address)
    seen, engine = run(graph, batches(1))
    assert len(seen["slow"]) == len(engine.take_edits()) == 100
    assert "off the cluster" in caplog.text


def test_packets_wait_while_no_scheduler_answers(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        graph = graph_of({"map": BLOCKS["map"]}, f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
        figures = run(graph, batches(1), finish=False)[1].metrics().blocks["map"]
    assert (figures.down, figures.queue_length, figures.rejected) == (True, 100, 0)
    assert "no Dask scheduler answers" in figures.last_failure


@pytest.mark.parametrize(
    ("block", "more", "words"),
    [
        ({"kind": "window", "size": 1}, {}, "needs a key"),
        ({"kind": "hoarder"}, {}, "other than in `state`"),
        ({"kind": "dedupe"}, {}, "cannot run on a cluster"),
        ({"kind": "text_monitor"}, {}, "cannot run on a cluster"),
        (BLOCKS["map"], {"blocks": ["feed"]}, "from outside the flow"),
        (BLOCKS["map"], {"blocks": ["wrok"]}, "Did you mean 'work'"),
    ],
)
def test_what_cannot_be_spread_is_refused(block, more, words):
    spec = {
        "plugins": [PLUG_IN],
        "blocks": {"feed": {"kind": "feed"}, "work": block},
        "cluster": {"on": 2, "blocks": ["work"]} | more,
    }
    with pytest.raises(InputError, match=words):
        check(FlowSpec.model_validate(spec), Registry({"feed": Feed}))


@pytest.mark.long
def test_the_command_checks_the_setting_and_starts_its_own_workers(tmp_path):
    flow = """
        wires = ["lines -> shout -> show"]
        cluster = {{ on = {}, blocks = ["shout"] }}
        blocks.lines = {{ kind = "file", path = "words.txt" }}
        blocks.shout = {{ kind = "map", value = "upper(it)" }}
        blocks.show = {{ kind = "text_monitor" }}
    """
    (tmp_path / "words.txt").write_text("one\ntwo\n")
    (tmp_path / "flow.toml").write_text(flow.format(0))
    refusal = foreshock("flow", "check", "flow.toml", cwd=tmp_path, status=2).stderr
    assert "number of workers" in refusal
    (tmp_path / "flow.toml").write_text(flow.format(1))
    printed = foreshock("flow", "run", "flow.toml", cwd=tmp_path).stdout
    assert printed.index("ONE") < printed.index("TWO")
