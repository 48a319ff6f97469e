"""`foreshock gateway run`, with real brokers, and killed."""

import json
import sqlite3
import time
from contextlib import closing
from itertools import count

import httpx
import pytest

from foreshock.archive.synthetic import write_demo_catalogue
from foreshock.fleet import wire
from foreshock.fleet.brokers import connect, open_brokers
from foreshock.fleet.fleet import load_fleet
from foreshock.fleet.keys import keys_of
from foreshock.fleet.starter import starter_text
from foreshock.fleet.wire import messages
from foreshock.fleet.wire.seal import Seal, Stamp
from foreshock.flow import MqttMessage
from foreshock.quakes.earth import distance_km
from foreshock.quakes.events.store import EventStore
from foreshock.tools.broker import free_port
from tests.gateway.live import Outside, gateway, until
from tests.support import foreshock

LAT, LON = 42.36, 13.43
SEQUENCE = count()


@pytest.fixture
def outside():
    with Outside() as server:
        yield server


def send(connection, fleet, node, message):
    seal = Seal(Stamp(1, next(SEQUENCE), round(time.time() * 1000), is_dated=True))
    frame = wire.encode(fleet.id_of(node), message)
    topic = wire.Topics(fleet.spec.name).reports_of(fleet.id_of(node)) + "any"
    connection.publish(MqttMessage(topic, seal.close(frame, keys_of(fleet).fleet_key, bytes(16))))
    connection.sync()


def picks_of(fleet, origin):
    for station in fleet.stations:
        km = (distance_km(station.lat, station.lon, LAT, LON) ** 2 + 10**2) ** 0.5
        place = round(station.lat * 1e7), round(station.lon * 1e7)
        yield station.id, messages.Pick(round(1000 * (origin + km / 6)), 10, *place, 5000, ())


def events_in(folder):
    with EventStore(folder / "gateway" / "events.sqlite") as store:
        return store.events()


def test_a_killed_gateway_loses_no_pick_and_notifies_once(tmp_path, outside):
    port, spare = free_port(), free_port()
    text = starter_text().replace("port = 1883", f"port = {port}")
    text += f'\n[gateway.webhooks.duty]\nurl = "{outside.url}"\n'
    (file := tmp_path / "fleet.toml").write_text(text)
    fleet = load_fleet(file)
    absent = f"\n[[brokers]]\nport = {spare}\n"
    file.write_text(text.replace("managed = true", "managed = false") + absent)
    picks = list(picks_of(fleet, time.time() - 20))
    with open_brokers(fleet), connect(fleet, "nodes") as nodes:
        inbox = nodes.subscribe([wire.Topics("fleet").inbox(fleet.id_of("ridge"))]).inbox
        notices = nodes.subscribe(["foreshock/fleet/notices/event"]).inbox

        def tells_the_time():
            send(nodes, fleet, "ridge", messages.TimeRequest(1))
            return inbox

        outside.is_down = True
        with gateway(tmp_path):
            until(tells_the_time)
            for pick in picks[:2]:
                send(nodes, fleet, *pick)
        for pick in picks[2:]:
            send(nodes, fleet, *pick)
        with gateway(tmp_path):
            until(lambda: outside.refused)
        outside.is_down = False
        with gateway(tmp_path) as process:
            until(lambda: outside.notices("event"))
            until(lambda: events_in(tmp_path)[0].stations == len(picks))
            process.terminate()
            assert process.wait() == 0
        nodes.sync()
    (event,) = events_in(tmp_path)
    assert distance_km(event.lat, event.lon, LAT, LON) < 5
    by_mqtt = [json.loads(payload) for payload in {notice.payload for notice in notices}]
    for told in (outside.notices("event"), by_mqtt):
        assert [notice["id"] for notice in told if notice["change"] == "new"] == [event.id]


def test_with_no_nodes_a_feed_stages_imagery_and_a_backup_carries_on(tmp_path, outside):
    site, now = tmp_path / "site", time.time()
    write_demo_catalogue(catalog := tmp_path / "imagery" / "catalog.json", LAT, LON, now)
    site.mkdir()
    (site / "fleet.toml").write_text(
        f'version = 1\nname = "desk"\nbrokers = [{{ port = {free_port()}, managed = true }}]\n'
        f'[gateway]\ncatalog = "{catalog}"\nwebhooks.duty.url = "{outside.url}"\n'
        f'feeds.agency = {{ preset = "usgs", url = "{outside.url}" }}\n'
    )
    outside.feed["features"].append(
        {
            "type": "Feature",
            "id": "us1",
            "properties": {"mag": 7.2, "time": round(now * 1000), "type": "earthquake"},
            "geometry": {"type": "Point", "coordinates": [LON, LAT, 10]},
        }
    )
    with gateway(site) as process:
        until(lambda: list((site / "gateway" / "tiers").rglob("*.tif")), "a staged scene")
        (notice,) = until(lambda: outside.notices("event"))
        assert (notice["id"], notice["details"]["significant"]) == ("us1", True)
        found = httpx.get(f"{process.url}/stac/search", params={"limit": 1}).json()
        assert len(found["features"]) == 1
        foreshock("gateway", "trigger", "--lat", 1, "--lon", 2, "--name", "dam", cwd=site)
        until(lambda: outside.notices("hazard"))
        foreshock("gateway", "backup", tmp_path / "copy", cwd=site)
    with gateway(restored := tmp_path / "copy"):
        foreshock("gateway", "trigger", "--name", "dam", "--withdraw", cwd=restored)
        until(lambda: len(outside.notices("hazard")) == 2)
        until(lambda: list((restored / "gateway" / "tiers").rglob("*.tif")), "staging anew")
    assert [each["change"] for each in outside.notices("hazard")] == ["new", "ended"]
    assert outside.notices("event") == [notice]
    assert [event.id for event in events_in(restored)] == ["us1"]
    for file in (restored / "gateway").glob("*.sqlite"):
        with closing(sqlite3.connect(file)) as database:
            assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
