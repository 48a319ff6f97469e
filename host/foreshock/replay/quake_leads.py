"""The warning that stations had of strong shaking, from their agents and from simpler rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from foreshock.emulate.nodes import STEP_MS
from foreshock.fleet.fleet import Fleet
from foreshock.quakes.model import Event
from foreshock.replay.journal import Journal
from foreshock.replay.leads import Leads, Surge, relay, score_warnings

SHAKING_S = 60.0
"""For this long after an onset a station is taken to be shaking: it needs no more warning."""

_HOP_S = 2 * STEP_MS / 1000
_LONGEST_TRAVEL_S = 120.0  # An S wave covers some 400 km in it.


@dataclass(frozen=True)
class QuakeLeads:
    agents: Leads
    relayed: Leads
    """Had each node sounded whenever one of its leaders picked."""
    own_pick: Leads
    later: list[Surge]
    """The onsets at stations that began to shake after one of their leaders."""


def quake_leads(fleet: Fleet, journal: Journal) -> QuakeLeads:
    window_s = 2 * fleet.spec.agent.horizon_s
    surges = [
        Surge(node, _origin(journal.events, onset, onset - window_s), onset, onset + SHAKING_S)
        for node, onset in _first_onsets(journal)
    ]
    picks = [(node, pick.time_ms / 1000) for node, pick in journal.picks]
    leaders = {name: fleet.leaders_of(name) for name in fleet.spec.nodes}
    predictions = [(node, each.time_ms / 1000) for node, each in journal.predictions]
    return QuakeLeads(
        agents=score_warnings(predictions, surges, window_s),
        relayed=score_warnings(relay(picks, leaders, _HOP_S), surges, window_s),
        own_pick=score_warnings(picks, surges, window_s),
        later=[surge for surge in surges if _follows(surge, leaders.get(surge.node, ()), surges)],
    )


def _follows(surge: Surge, leaders: Sequence[str], surges: Sequence[Surge]) -> bool:
    return any(each.node in leaders and each.onset < surge.onset < each.end for each in surges)


def _first_onsets(journal: Journal) -> Iterator[tuple[str, float]]:
    last: dict[str, float] = {}
    for time, node in sorted((onset.time_ms / 1000, node) for node, onset in journal.onsets):
        if node not in last or time - last[node] > SHAKING_S:
            last[node] = time
            yield node, time


def _origin(events: Sequence[Event], onset: float, otherwise: float) -> float:
    """Of the largest earthquake that could be behind the onset: an earlier pick is only luck."""
    causes = [event for event in events if 0 < onset - event.time < _LONGEST_TRAVEL_S]
    return max(causes, key=lambda event: event.mag or 0).time if causes else otherwise
