import random
import time

import pytest

from ci.crash_test import crash_test, start
from foreshock.flow import MqttConnection, MqttMessage
from foreshock.flow.runner import Runner
from foreshock.flow.store.database import Database
from foreshock.tools.broker import start_broker
from foreshock_codegen.errors import InputError
from tests.flow.store.rig import running

FLOW = """
wires = ["up -> parse -> out"]
faults = {{ logging = "{logging}", checkpoint_seconds = 0.02 }}
blocks.up = {{ kind = "mqtt_in", host = "{broker.host}", port = {broker.port}, topics = ["t"] }}
blocks.parse = {{ kind = "json" }}
blocks.out = {{ kind = "file_out", path = "out.jsonl" }}
"""


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def test_kills_leave_every_output_identical(tmp_path):
    assert crash_test(tmp_path, kills=8, lines=15_000, seed=1) == []


@pytest.mark.parametrize("logging", ["both", "sender"])
def test_kills_neither_lose_nor_repeat_what_mosquitto_sent(tmp_path, logging):
    file, out, chance = tmp_path / "flow.toml", tmp_path / "out.jsonl", random.Random(2)
    # Equal payloads, so that dropping by content alone would fail.
    payloads = [b'{"n":%d}' % (n // 3) for n in range(6000)]
    expected = b"\n".join(payloads) + b"\n"
    with start_broker() as broker, MqttConnection(broker.host, broker.port, "") as publisher:
        file.write_text(FLOW.format(broker=broker, logging=logging))
        with Runner(file) as runner:
            wait_for(lambda: runner.step() or runner.store.log("receipts/up").mark)
            runner.store.finish(runner.engine)
        for payload in payloads:
            publisher.publish(MqttMessage("t", payload))
        publisher.sync()
        for size in [*sorted(chance.sample(range(len(expected)), 4)), len(expected)]:
            process = start(file)
            wait_for(lambda size=size: out.stat().st_size >= size)
            time.sleep(chance.uniform(0, 0.03))
            process.kill()
            process.join()
        with Runner(file) as runner:
            runner.step()
            runner.store.finish(runner.engine)
    assert out.read_bytes() == expected
    with Database(tmp_path / "flow.toml.store", visitor=True) as database:
        assert not database.execute("SELECT 1 FROM batches WHERE log = 'journal/up'").fetchall()


def test_both_ends_wait_for_a_broker_that_is_away(tmp_path):
    with start_broker() as broker:
        own = {"host": broker.host, "port": broker.port}
        params = {"mqtt_in": own | {"topics": ["t"]}, "mqtt_out": own | {"topic": "t"}}
        params["mqtt_out"]["retain"] = True
        heard = []
        flow = running(tmp_path, "values -> mqtt_out", values := [], **params)
        rig = flow.__enter__()
        rig.engine.tap("mqtt_in", lambda packet: heard.append(packet.value))
    try:
        values.append({"a": 1})
        rig.until(lambda: rig.store.outbox("mqtt_out").problem)
        with start_broker(broker.port):
            rig.until(lambda: heard)
    finally:
        flow.__exit__(None, None, None)
    assert heard == [MqttMessage("t", b'{"a":1}')]


def test_a_missing_secret_stops_the_flow_before_it_connects(tmp_path):
    with start_broker() as broker:
        params = {"host": broker.host, "port": broker.port, "username_env": "NO_SUCH_USER"}
        with pytest.raises(InputError, match="NO_SUCH_USER is not set"):
            running(tmp_path, "values -> mqtt_out", mqtt_out=params).__enter__()
