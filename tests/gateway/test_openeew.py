import json
from contextlib import contextmanager
from datetime import datetime

import numpy as np
import pytest

from foreshock.clock import VirtualClock
from foreshock.flow import Engine, FlowSpec, MqttConnection, MqttMessage, Registry, check
from foreshock.gateway.openeew import OpenEew
from foreshock.quakes import earth
from foreshock.quakes.blocks import Associate
from foreshock.tools.broker import start_broker

pytestmark = pytest.mark.native

NOW = 1.7e9


@contextmanager
def gateway(stations, start):
    """Yields a function that publishes a packet, and what has come out of each pin."""
    blocks = {"eew": {"kind": "openeew", "stations": str(stations)}, "find": {"kind": "associate"}}
    pins = ("picks", "shaking", "heartbeats")
    spec = FlowSpec.model_validate(
        {"blocks": blocks, "wires": [f"eew.{p} -> find.{p}" for p in pins]}
    )
    graph = check(spec, Registry({"openeew": OpenEew, "associate": Associate}))
    clock, seen = VirtualClock(start), {name: [] for name in (*pins, "events")}
    with (
        start_broker() as broker,
        MqttConnection(broker.host, broker.port, "test") as connection,
        Engine(graph, clock, resources=[connection]) as engine,
    ):
        for pin, values in seen.items():
            block = "find" if pin == "events" else "eew"
            engine.tap(f"{block}.{pin}", lambda packet, into=values: into.append(packet.value))

        def publish(payload, at):
            clock.advance(max(0, at - clock.now()))
            connection.publish(MqttMessage("iot-2/evt/status/fmt/json", payload), qos=0)
            connection.sync()
            engine.step()

        yield publish, seen
        engine.finish()
        assert engine.metrics().blocks["eew"].failures == 0


def test_recorded_packets_give_obspys_picks_and_the_earthquake(shared_data):
    folder = shared_data / "quakes/waveforms/openeew_m5.3_2020"
    lines = [line for file in folder.glob("raw_mqtt/*") for line in file.read_bytes().splitlines()]
    timed = sorted((json.loads(line)["cloud_t"], line) for line in lines)
    with gateway(folder / "stations.csv", timed[0][0]) as (publish, seen):
        for at, line in timed:
            publish(line, at)
    truth = json.loads((folder / "event.json").read_text())
    origin = datetime.fromisoformat(truth["time"]).timestamp()
    reference = json.loads((folder / "reference.json").read_text())["picks"]
    for station in ("011", "014", "015", "017"):
        theirs = [origin + p["after_origin_s"] for p in reference if p["station"] == station]
        ours = [pick.time for pick in seen["picks"] if pick.station == station]
        first, expected = (min(t for t in times if t > origin) for times in (ours, theirs))
        assert first == pytest.approx(expected, abs=0.1)
    [event] = [e for e in {e.id: e for e in seen["events"]}.values() if not e.retracted]
    assert (
        earth.distance_km(event.lat, event.lon, truth["lat"], truth["lon"]) < event.uncertainty_km
    )
    assert event.mag == pytest.approx(truth["mag"], abs=0.5)


@pytest.mark.parametrize("shape", ["flat", "firmware", "unset clock"])
def test_a_slow_sensor_is_timed_truly_among_bad_packets(tmp_path, caplog, shape):
    (tmp_path / "eew.csv").write_text("id,lat,lon\nA8,17,-100\n")
    times = NOW + np.arange(32 * 25) / 30.5
    gal = np.random.default_rng(0).normal(0, 0.03, (3, len(times)))
    onset = 32 * 15  # The first sample of a packet, where a wrong rate errs most.
    gal[:, onset:] += 20 * np.cos(8 * np.pi * (times[onset:] - times[onset]))
    bad = [b"", b"[1]", b'{"device_id": "A8", "x": [1], "y": [], "z": [1]}', b'{"x": [1e999]}']
    bad.append(b'{"device_id": "stranger", "x": [1], "y": [1], "z": [1]}')
    with gateway(tmp_path / "eew.csv", NOW) as (publish, seen):
        for index in range(25):
            axes = dict(zip("xyz", gal[:, 32 * index : 32 * index + 32].tolist(), strict=True))
            end = times[32 * index + 31]
            packet = {
                "flat": {"device_id": "A8", **axes, "sr": 31.25, "device_t": end},
                "firmware": {"d": {"device_id": "A8", "traces": [axes]}},
                "unset clock": {"device_id": "A8", **axes, "device_t": index + 1},
            }[shape]
            for payload in (json.dumps(packet).encode(),) * 2 + (bad[index % len(bad)],):
                publish(payload, end)
    [pick] = seen["picks"]
    assert pick.time == pytest.approx(times[onset], abs=0.005)
    assert (pick.clock_error >= 1) == (shape != "flat")
    assert seen["shaking"][-1].pga == pytest.approx(0.2, rel=0.2)
    assert [int(beat.time - NOW) for beat in seen["heartbeats"]] == [5, 15, 26]
    assert caplog.text.count("'stranger' is not in") == 1
