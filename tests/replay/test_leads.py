from foreshock.fleet.wire import messages
from foreshock.quakes.model import Event
from foreshock.replay.journal import Journal
from foreshock.replay.leads import Surge, score_warnings
from foreshock.replay.quake_leads import quake_leads
from tests.firmware.support import starter_fleet


def test_each_warning_is_timely_false_or_needless():
    first, second = Surge("a", 90, 100, 120), Surge("a", 190, 200, 220)
    false, repeated, timely, needless = [10, 50, 230], [12], [93, 98], [100, 119, 200]
    warnings = [("a", time) for time in (*false, *repeated, *timely, *needless)]
    leads = score_warnings([*warnings, ("b", 95)], [second, first], repeat_s=10)
    assert leads.by_surge == {first: 7, second: None}
    assert leads.describe() == "1 of 2 onsets foreseen, by 7.0 s at the median; 4 false warnings"


def test_a_relay_gets_no_credit_for_a_pick_from_before_the_earthquake():
    fleet = starter_fleet()
    assert "school" in fleet.leaders_of("ridge")
    journal = Journal(_events={"e": Event("e", 1, 100.0, 42.3, 13.4, mag=7.0)})
    journal.picks = [("school", messages.Pick(ms, 0, 0, 0, 0, ())) for ms in (98_000, 101_960)]
    journal.onsets = [("school", messages.Onset(103_000, 0)), ("ridge", messages.Onset(105_000, 0))]
    journal.predictions = [("ridge", messages.Prediction(104_000, 0))]
    leads = quake_leads(fleet, journal)
    [ridge] = leads.later
    assert (leads.agents.by_surge[ridge], leads.agents.false_warnings) == (1, 0)
    assert round(leads.relayed.by_surge[ridge], 6) == 3
    followers = sum("school" in fleet.leaders_of(name) for name in fleet.spec.nodes)
    assert leads.relayed.false_warnings == followers
