import pytest

from foreshock.archive.blocks import Rank
from foreshock.archive.catalogue import read_catalogue
from foreshock.archive.synthetic import write_demo_catalogue
from foreshock.clock import VirtualClock
from foreshock.flow import Engine, FlowSpec, Registry, check
from foreshock.quakes.events.blocks import Significant
from foreshock.quakes.model import Event
from foreshock.replay.journal import Journal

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


@pytest.mark.parametrize("correction", [{"mag": 0.9}, {"mag": 9.0, "retracted": True}])
def test_a_correction_demotes_what_was_raised(revise, correction):
    assert revise(0, mag=9.0).ranking.items[0].score > 0
    journal = revise(5, **correction)
    assert journal.ranking.items == ()
    assert journal.first_significant == {}
    assert [change for change, _ in journal.news] == ["significant", "no longer significant"]


def test_revisions_in_a_burst_are_ranked_once_with_the_last(revise):
    revise(0, mag=7.1)
    assert revise(0.1, mag=7.2).ranking.events[0].mag == 7.1
    assert revise(1, mag=7.3).ranking.events[0].mag == 7.3
