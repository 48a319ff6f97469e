import json
from contextlib import contextmanager
from dataclasses import replace

import pytest
import shapely

from foreshock.clock import VirtualClock
from foreshock.flow import Engine, FlowSpec, Registry, check
from foreshock.flow.store import codec
from foreshock.quakes.events.blocks import Merge, Significant
from foreshock.quakes.events.store import EventStore
from foreshock.quakes.hazards import Alarm, AreaHazard, Hazards, SiteHazard, hazard_from_geojson
from foreshock.quakes.model import Event, Trigger
from foreshock.quakes.significance import Judge, SignificanceRules

T = 1.7e9
QUAKE = Event("us1", 1, T, 0.0, 179.5, 10.0, 7.1, source="usgs")
KINDS = {
    "events": Merge,
    "significant": Significant,
    "area": AreaHazard,
    "site": SiteHazard,
    "hazards": Hazards,
}


@contextmanager
def running(store=None):
    wires = ["area -> hazards", "site -> hazards"] if store is None else ["events -> significant"]
    blocks = {name: {"kind": name} for wire in wires for name in wire.split(" -> ")}
    graph = check(FlowSpec.model_validate({"blocks": blocks, "wires": wires}), Registry(KINDS))
    clock, triggers = VirtualClock(T), []
    with Engine(graph, clock, resources=[store]) as engine:
        engine.tap_type(Trigger, lambda packet: triggers.append(packet.value))

        def send(block=None, value=None, wait=0):
            triggers.clear()
            if block:
                engine.inject(block, value)
            clock.advance(wait)
            engine.step()
            return list(triggers)

        yield send


@pytest.mark.parametrize("end", [replace(QUAKE, mag=6.9), Event.deletion("us1", "usgs")])
def test_a_downgrade_or_a_deletion_withdraws_the_trigger_once(end):
    with EventStore() as store, running(store) as send:
        assert [each.active for each in send("events", QUAKE)] == [True]
        assert send("events", QUAKE) == []
        assert [(each.active, each.cause.lon) for each in send("events", end)] == [(False, 179.5)]
        assert send("events", replace(QUAKE, mag=5.0)) == []


def test_our_own_estimate_does_not_flicker():
    with EventStore() as store, running(store) as send:
        seen = [
            [each.active for each in send("events", Event("fs1", n, T, 0, 0, 8, 6, upper))]
            for n, upper in enumerate([6.9, 7.05, 6.95, 7.1, 5.8, 7.9, 6.5, 6.4], 1)
        ]
        assert seen == [[], [True], [True], [True], [], [True], [], []]
        assert send(wait=9) == []
        assert [(each.active, each.cause.mag_upper) for each in send(wait=2)] == [(False, 6.4)]


def test_what_was_stored_just_before_a_kill_is_still_passed_on():
    with EventStore() as store:
        store.add([replace(QUAKE, id="old", time=T - 1e6)], T - 1e6)
        store.add([QUAKE], T - 5)
        with running(store) as send:
            assert [each.cause.id for each in send()] == ["us1"]


@pytest.mark.parametrize(
    ("rules", "changes", "expected"),
    [
        ({}, {"kind": "nuclear explosion"}, False),
        ({"types": ["any"]}, {"kind": "nuclear explosion"}, True),
        ({"zones": "z.json"}, {}, False),
        ({"zones": "z.json"}, {"lon": -179.5}, True),
        ({"zones": "z.json"}, {"uncertainty_km": 80}, True),
        ({"zones": "z.json", "min_intensity": 6}, {}, True),  # 67 km off, over the antimeridian
        ({"zones": "z.json", "min_intensity": 6}, {"mag": 6.0}, False),
        ({"also": [{"zones": "z.json", "min_mag": 5}]}, {"lon": -179.5, "mag": 5.0}, True),
        ({"also": [{"zones": "z.json", "min_mag": 5}]}, {"mag": 6.9}, False),
    ],
)
def test_rules(tmp_path, rules, changes, expected):
    (tmp_path / "z.json").write_text(shapely.to_geojson(shapely.box(-179.9, -1, -179, 1)))
    judge = Judge(SignificanceRules.model_validate(rules), tmp_path)
    assert judge.weigh(replace(QUAKE, **changes)).active is expected


def test_a_river_alarm_is_prolonged_by_the_next_and_then_expires():
    with running() as send:
        [trigger] = send("site", Alarm("weir", T, 0.0, 179.9))
        inside = shapely.intersects_xy(trigger.cause.area, [179.9, -179.9, -179.8, 0], 0)
        assert inside.tolist() == [True, True, False, False]
        assert codec.decode(codec.encode(trigger)) == trigger
        send(wait=3600)
        send("site", Alarm("weir", T + 3600, 0.0, 179.9))
        assert send(wait=71.5 * 3600) == []
        assert [(each.active, each.reason) for each in send(wait=3600)] == [(False, "expired")]


def test_an_area_by_hand_can_be_called_off():
    fire = {"type": "Feature", "geometry": {"type": "Point", "coordinates": [37.62, 55.76]}}
    with running() as send:
        assert send("area", "{") == []
        [raised] = send("area", json.dumps(fire))
        [ended] = send("area", fire | {"properties": {"severity": 0}})
    assert shapely.intersects_xy(raised.cause.area, 37.62, 55.8)
    assert (raised.active, ended.active, ended.cause.id) == (True, False, raised.cause.id)


@pytest.mark.parametrize(
    "document",
    [[], {}, {"features": 3}, {"features": [3]}, {"type": "Point", "coordinates": [0, 95]}],
)
def test_an_unusable_area_is_refused(document):
    with pytest.raises(ValueError, match=r"\w"):
        hazard_from_geojson(document, T)
