import tomllib

import pytest
import shapely

from foreshock.archive.blocks import Rank
from foreshock.archive.catalogue import read_catalogue
from foreshock.archive.synthetic import write_demo_catalogue
from foreshock.clock import VirtualClock
from foreshock.fleet.alerts import Alert
from foreshock.fleet.fleet import Fleet
from foreshock.fleet.schema import FleetFile
from foreshock.fleet.starter import starter_text
from foreshock.fleet.wire import messages
from foreshock.flow import Engine, FlowSpec, Registry, check
from foreshock.gateway.assembly import registry
from foreshock.gateway.fleet_blocks import NodeMessage
from foreshock.quakes.events.blocks import Significant
from foreshock.quakes.model import Event
from foreshock.replay.journal import Journal
from foreshock_codegen.files import validate

NOW = 1.7e9


@pytest.fixture
def revise(tmp_path):
    """Hands in one revision, lets some seconds pass, and returns the journal."""
    blocks = {"significant": {"kind": "significant"}, "rank": {"kind": "rank"}}
    spec = FlowSpec.model_validate({"blocks": blocks, "wires": ["significant -> rank"]})
    graph = check(spec, Registry({"significant": Significant, "rank": Rank}))
    clock, journal = VirtualClock(NOW), Journal()
    write_demo_catalogue(catalog := tmp_path / "catalog.json", 42.3, 13.4, NOW)
    with read_catalogue(catalog) as index, Engine(graph, clock, resources=[index]) as engine:
        journal.follow(engine)

        def revise(seconds, **fields):
            engine.inject("significant", Event("e", 1, NOW, 42.3, 13.4, **fields))
            clock.advance(seconds)
            engine.step()
            return journal

        yield revise


def test_a_small_earthquake_ranks_nothing(revise):
    assert revise(5, mag=5.0).ranking is None


@pytest.mark.parametrize(
    ("correction", "after_s"),
    [
        ({"mag": 0.9, "source": "usgs"}, 5),
        ({"mag": 9.0, "retracted": True}, 5),
        ({"mag": 0.9}, 15),  # Our own estimate may only be dipping, so its withdrawal waits.
    ],
)
def test_a_correction_demotes_what_was_raised(revise, correction, after_s):
    assert revise(0, mag=9.0).ranking.items[0].score > 0
    revise(0, **correction)
    journal = revise(after_s, **correction)
    assert journal.ranking.items == ()
    assert journal.first_significant == {}
    assert [change for change, _ in journal.news] == ["significant", "no longer significant"]


def test_revisions_in_a_burst_are_ranked_once_with_the_last(revise):
    revise(0, mag=7.1)
    assert revise(0.1, mag=7.2).ranking.events[0].mag == 7.1
    assert revise(1, mag=7.3).ranking.events[0].mag == 7.3


def test_a_gauges_onset_and_a_real_alert_become_hazards_round_their_places():
    blocks = {"alarms": {"kind": "fleet_alarms"}, "area": {"kind": "site_hazard"}}
    spec = FlowSpec.model_validate({"blocks": blocks, "wires": ["alarms -> area"]})
    river = Fleet(validate(tomllib.loads(starter_text(template="river")), FleetFile))
    hazards = []
    with Engine(check(spec, registry()), VirtualClock(NOW), resources=[river]) as engine:
        engine.tap("area", lambda packet: hazards.append(packet.value))
        engine.inject("alarms.reports", NodeMessage("mill", messages.Onset(0, 0)))
        for intensity, drill in [(6.0, True), (1.0, False), (6.0, False)]:
            engine.inject("alarms.alerts", Alert(NOW, "all", intensity, 3, NOW + 30, drill, ""))
    assert [hazard.kind for hazard in hazards] == ["river", "shaking"]
    assert hazards[0].area.centroid.distance(shapely.Point(11.27, 47.50)) < 0.01
