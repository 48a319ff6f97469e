from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreshock.quakes.events.store import EventStore
from foreshock.quakes.model import FLEET, Event

T = 1.7e9


def report(source, name, seconds=0.0, km=0.0, mag=7.2, **fields):
    return Event(name, 1, T + seconds, 37.0 + km / 111.2, 37.0, 10.0, mag, source=source, **fields)


@pytest.fixture
def store():
    with EventStore() as opened:
        yield opened


def feed(store, *polls):
    """The news from the last poll. A lone report is a poll of its own."""
    return [store.add(poll if isinstance(poll, list) else [poll], T) for poll in polls][-1]


def groups(store):
    return sorted(sorted([event.id, *event.aliases]) for event in store.events())


def test_a_changed_id_revises_the_event_across_a_restart(tmp_path):
    with EventStore(tmp_path / "events.sqlite") as store:
        feed(store, report("usgs", "us1"))
    with EventStore(tmp_path / "events.sqlite") as store:
        assert feed(store, report("usgs", "us1")) == []
        [event] = feed(store, report("usgs", "ci2", 40, 300, 7.4, aliases=("us1", "ci2")))
        assert (event.id, event.revision, event.mag, event.aliases) == ("us1", 2, 7.4, ("ci2",))
        assert store.get("ci2") == event
        assert [each.mag for each in store.revisions("us1")] == [7.2, 7.4]


@pytest.mark.parametrize(
    ("polls", "count"),
    [
        ([report("usgs", "us1"), report("usgs", "ci2", 2, 10)], 1),  # CSV has no aliases
        ([report("usgs", "us1"), report("usgs", "us2", 5, 5)], 2),
        ([[report("usgs", "us1"), report("usgs", "ci2", 2, 10)]], 2),
        ([report("usgs", "us1"), report("emsc", "e", 6, 60, 6.8)], 1),
        ([report("usgs", "us1", mag=2.5), report("emsc", "e", 5, 40, 2.3)], 1),
        ([report("usgs", "at1"), report("usgs", "us2", 5, 40, 6.8)], 1),
        ([report("usgs", "us1"), report("emsc", "e", 30)], 2),
        ([report("usgs", "us1"), report("emsc", "e", 0, 400)], 2),
        ([report("usgs", "us1", mag=1.0), report("emsc", "e", 8, 20, 1.2)], 2),
        ([report("ingv", "12"), report("iris", "12", 1e6)], 2),
        ([report("usgs", "us1"), report(FLEET, "fs1", 20, 200, 6.5, uncertainty_km=180)], 1),
        ([report("usgs", "us1"), report(FLEET, "fs1", -12, 1, 5.0, uncertainty_km=3)], 2),
    ],
)
def test_one_or_two(store, polls, count):
    feed(store, *polls)
    assert len(store.events()) == count


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.permutations(
        [
            report("usgs", "us1"),
            report("usgs", "us2", 9, 15, 6.9),
            report("emsc", "e2", 8, 25, 7.0),
            report(FLEET, "fs1", 1, 3, 6.8, mag_upper=7.4, uncertainty_km=5),
        ]
    )
)
def test_a_doublet_is_sorted_out_in_any_order(reports):
    with EventStore() as store:
        downstream = {event.id: event for each in reports for event in feed(store, each)}
        assert groups(store) == [["e2", "us2"], ["fs1", "us1"]]
        assert {event for event in downstream.values() if not event.retracted} == {*store.events()}
        assert feed(store, reports) == []


def test_a_late_alias_joins_two_events(store):
    feed(store, [report("usgs", "us1"), report("usgs", "at2", 3)])
    kept, gone = feed(store, report("usgs", "at2", 3, aliases=("us1",)))
    assert (kept.id, kept.retracted, gone.id, gone.merged_into) == ("us1", False, "at2", "us1")
    assert store.get("at2") == kept


def test_agencies_outrank_our_own_estimate_and_keep_their_order(store):
    own = report(FLEET, "fs1", mag=6.6, mag_upper=7.3)
    [event] = feed(store, own, report("emsc", "e", 1, mag=7.1, mag_type="mw"))
    assert (event.id, event.source, event.mag, event.mag_upper) == ("fs1", "emsc", 7.1, None)
    [event] = feed(store, report("usgs", "us1", 2, mag=6.4, mag_type="mb"))
    assert (event.time, event.mag) == (T + 2, 7.1)
    assert feed(store, replace(own, revision=2, mag=6.9)) == []


def test_a_stale_poll_undoes_neither_a_correction_nor_a_deletion(store):
    first = report("usgs", "us1", mag=9.0, updated=T + 1)
    assert feed(store, first, replace(first, mag=0.9, updated=T + 2), first) == []
    [event] = feed(store, Event.deletion("us1", "usgs", T + 3))
    assert (event.retracted, event.mag, event.lat) == (True, 0.9, 37.0)
    assert feed(store, first) == store.events() == []
    [event] = feed(store, replace(first, updated=T + 4))
    assert (event.retracted, event.revision) == (False, 4)


def test_a_deletion_may_come_first_or_under_another_id(store):
    assert feed(store, Event.deletion("us1", "usgs", T + 9), report("usgs", "us1", updated=T)) == []
    feed(store, report("usgs", "ci3", 500, aliases=("us2",), updated=T))
    assert feed(store, Event.deletion("us2", "usgs")) == []  # The old id merely left the feed.
    assert [e.retracted for e in feed(store, Event.deletion("us2", "usgs", T + 9))] == [True]


def test_an_id_is_revised_and_deleted_under_another_name_of_its_catalogue(store):
    [event] = feed(store, report("gfz", "a1", mag=9.0), report("neic", "a1", 1, mag=0.9))
    assert event.mag == 0.9
    assert [e.retracted for e in feed(store, Event.deletion("a1", "unknown"))] == [True]
    assert feed(store, report("ingv", "12", 900), Event.deletion("12", "iris")) == []


def test_an_event_stands_until_its_last_source_deletes_it(store):
    feed(store, report("usgs", "us1"), report("emsc", "e", 1))
    [event] = feed(store, Event.deletion("us1", "usgs"))
    assert (event.id, event.source, event.retracted) == ("us1", "emsc", False)
    [event] = feed(store, Event.deletion("e", "emsc"))
    assert (event.id, event.retracted) == ("us1", True)


def test_a_bad_report_does_not_sink_its_batch(store):
    bad = [report("usgs", "us1", float("nan")), report("usgs", "us2", mag="high")]
    assert [event.id for event in feed(store, [*bad, report("usgs", "us3")])] == ["us3"]


def test_pruning_forgets_only_what_is_old_and_unchanged(store):
    feed(store, [report("usgs", "us1"), report("usgs", "us2", 500)])
    store.add([report("usgs", "us2", 500, mag=7.0)], T + 2000)
    assert store.prune(T + 1000) == 1
    assert groups(store) == [["us2"]]
    assert store.revisions("us1") == store.reports("us1") == []
