import socket
from contextlib import closing
from http.client import HTTPConnection

import pytest
from prometheus_client.parser import text_string_to_metric_families

from foreshock.clock import VirtualClock
from foreshock.flow import Registry, Unavailable, function_block, runner
from foreshock.flow.runner import Runner
from foreshock_codegen.errors import InputError

FLOW = """
wires = ["lines -> parse -> store"]
blocks.lines = { kind = "file", path = "lines.txt", follow = true }
blocks.parse = { kind = "json" }
blocks.store = { kind = "store" }
"""


@pytest.fixture
def flow(tmp_path):
    (tmp_path / "lines.txt").write_text('{"a": 1}\nbroken\n{"a": 2}\n')
    (tmp_path / "flow.toml").write_text(FLOW)
    return tmp_path / "flow.toml"


def scrape(port):
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/metrics")
        text = connection.getresponse().read().decode()
    return {
        (sample.name.removeprefix("foreshock_block_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def test_a_scrape_shows_an_outage_and_its_repair(flow, monkeypatch):
    monkeypatch.setattr(runner, "LOOK_EVERY_S", 0)
    clock = VirtualClock(0)

    @function_block
    def store(record: dict) -> None:
        if clock.now() < 4:
            raise Unavailable("not yet")

    with Runner(flow, clock, Registry({"store": store}), metrics="0") as running:
        running.step()
        during = scrape(running.exporter.port)
        clock.advance(4)
        running.step()
        after = scrape(running.exporter.port)
    assert (during["down", "store"], during["queue_length", "store"]) == (1, 2)
    assert (after["down", "store"], after["queue_length", "store"]) == (0, 0)
    assert (after["repair_seconds_count", "store"], after["repair_seconds_sum", "store"]) == (1, 4)
    assert after["failures_total", "store"] == after["rejected_total", "parse"] == 1
    assert after["packets_in_total", "parse"] == after["service_seconds_count", "parse"] == 3
    assert after["service_seconds_sum", "parse"] > 0
    assert after["departure_rate", "parse"] == 2 / 4
    assert after["foreshock_wire_packets_total", "parse.records -> store.in"] == 2


def test_a_bad_or_busy_port_is_explained(flow):
    flow.write_text('blocks.parse = { kind = "json" }')
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for address in ("", "http", "70000", str(taken.getsockname()[1])):
            with pytest.raises(InputError, match="free port"), Runner(flow, metrics=address):
                pass
