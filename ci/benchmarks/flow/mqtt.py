"""Taking a backlog from Mosquitto: a flow's `mqtt_in` beside bare paho. Both keep each payload."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from ci.benchmarks import Figure
from foreshock.flow import MqttConnection, MqttMessage
from foreshock.flow.runner import Runner
from foreshock.tools.broker import Broker, start_broker

MESSAGES = 20_000
_TOPIC = "gauges/level"
_ROUNDS = 3
_BURST = 1000
_TIMEOUT_S = 60
_FLOW = """
[blocks.uplink]
kind = "mqtt_in"
host = "{broker.host}"
port = {broker.port}
topics = ["{topic}"]
qos = {qos}
"""

Pump = Callable[[], object]


def figures(folder: Path) -> Iterator[Figure]:
    with start_broker() as broker:
        # A subscriber gets this first, which shows that it is ready.
        _publish(broker, [b"ready"], 1, retain=True)
        for qos in (0, 1):
            ours, theirs = [], []
            for _ in range(_ROUNDS):
                with _flow(broker, qos, folder) as subscriber:
                    ours.append(_rate(broker, qos, *subscriber))
                with _paho(broker, qos) as subscriber:
                    theirs.append(_rate(broker, qos, *subscriber))
            name, unit = f"MQTT ingest, QoS {qos}", "messages per CPU second"
            yield Figure(name, max(ours), max(theirs), "bare paho", unit, "80% of it")


@contextmanager
def _flow(broker: Broker, qos: int, folder: Path) -> Iterator[tuple[Pump, list[bytes]]]:
    file = folder / "ingest.toml"
    file.write_text(_FLOW.format(broker=broker, topic=_TOPIC, qos=qos))
    payloads: list[bytes] = []
    with Runner(file) as runner:

        def pump() -> None:
            runner.engine.wait(1)
            runner.step()

        runner.engine.tap("uplink", lambda packet: payloads.append(packet.value.payload))
        yield pump, payloads


@contextmanager
def _paho(broker: Broker, qos: int) -> Iterator[tuple[Pump, list[bytes]]]:
    payloads: list[Any] = []
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_message = lambda _client, _data, message: payloads.append(message.payload)
    client.connect(broker.host, broker.port)
    client.subscribe(_TOPIC, qos)
    try:
        yield client.loop, payloads
    finally:
        client.disconnect()


def _publish(broker: Broker, payloads: list[bytes], qos: int, retain: bool = False) -> None:
    with MqttConnection(broker.host, broker.port, "publisher") as connection:
        for start in range(0, len(payloads), _BURST):
            for payload in payloads[start : start + _BURST]:
                connection.publish(MqttMessage(_TOPIC, payload), qos=qos, retain=retain)
            connection.sync()


def _rate(broker: Broker, qos: int, pump: Pump, payloads: list[bytes]) -> float:
    _pump_until(pump, payloads, 1)
    sent = [json.dumps({"key": "gauge", "value": index}).encode() for index in range(MESSAGES)]
    _publish(broker, sent, qos)
    began = time.process_time()
    _pump_until(pump, payloads, 1 + MESSAGES)
    seconds = time.process_time() - began
    if payloads[1:] != sent:
        raise SystemExit("a subscriber got other messages than were sent")
    return MESSAGES / seconds


def _pump_until(pump: Pump, payloads: list[bytes], count: int) -> None:
    deadline = time.monotonic() + _TIMEOUT_S
    while len(payloads) < count:
        if time.monotonic() > deadline:
            raise SystemExit(f"only {len(payloads)} of {count} messages came")
        pump()
