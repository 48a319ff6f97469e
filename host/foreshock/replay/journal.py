"""What the gateway saw and concluded during a run."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from foreshock.archive.ranking import Ranking
from foreshock.fleet.alerts import Alert
from foreshock.fleet.wire import messages
from foreshock.flow import Engine, Packet
from foreshock.gateway.fleet_blocks import NodeMessage, Refusal
from foreshock.gateway.store import Reading
from foreshock.quakes.events.blocks import Merge
from foreshock.quakes.model import Event, Trigger

_ANOTHER_SOLUTION_S = 3.0
_REPEAT_WITHIN = 1000  # messages

T = TypeVar("T")


def _add_once(entries: list[T], entry: T) -> None:
    """A node sends again what was not acknowledged before its connection broke."""
    if entry not in entries[-_REPEAT_WITHIN:]:
        entries.append(entry)


@dataclass
class Journal:
    """Taps by type, so it follows any flow. Messages come with the name of their sender."""

    picks: list[tuple[str, messages.Pick]] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    zone_picks: list[tuple[str, messages.ZonePick]] = field(default_factory=list)
    onsets: list[tuple[str, messages.Onset]] = field(default_factory=list)
    predictions: list[tuple[str, messages.Prediction]] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    health: dict[str, messages.Health] = field(default_factory=dict)
    refusals: Counter[tuple[str | None, str]] = field(default_factory=Counter)
    """What the gateway dropped, by node and reason."""
    listened: set[str] = field(default_factory=set)
    """The nodes whose detector was ever armed."""
    alerted: set[str] = field(default_factory=set)
    """Those whose alert pin ever rose. A heartbeat's own count starts again at a restart."""
    first_solved: dict[str, float] = field(default_factory=dict)
    """By event, the time at the gateway when it first had about its final origin time."""
    first_significant: dict[str, float] = field(default_factory=dict)
    """The same, for the events that are still significant."""
    news: list[tuple[str, Event]] = field(default_factory=list)
    """What changed, in order, with the revision that changed it."""
    ranking: Ranking | None = None
    _events: dict[str, Event] = field(default_factory=dict)

    @property
    def events(self) -> list[Event]:
        """The latest solution of each earthquake that stands, in order of time."""
        standing = (event for event in self._events.values() if not event.retracted)
        return sorted(standing, key=lambda event: event.time)

    def follow(self, engine: Engine) -> None:
        tap = partial(engine.tap_type, passed_on=False)  # Not again behind each filter.
        tap(NodeMessage, lambda packet: self._on_message(packet.value))
        tap(Refusal, lambda packet: self._on_refusal(packet.value))
        tap(Alert, lambda packet: self.alerts.append(packet.value))
        tap(Reading, lambda packet: self.readings.append(packet.value))
        if merges := [name for name, block in engine.blocks.items() if isinstance(block, Merge)]:
            engine.tap(merges[-1], self._on_event)  # The reports that go in are not yet events.
        else:
            tap(Event, self._on_event)
        tap(Trigger, lambda packet: self._on_trigger(packet.value, packet.created))
        tap(Ranking, lambda packet: setattr(self, "ranking", packet.value))

    def _on_message(self, received: NodeMessage) -> None:
        node, message = received.node, received.message
        match message:
            case messages.Pick():
                _add_once(self.picks, (node, message))
            case messages.ZonePick():
                self.zone_picks.append((node, message))
            case messages.Onset():
                _add_once(self.onsets, (node, message))
            case messages.Prediction():
                _add_once(self.predictions, (node, message))
            case messages.Health():
                self.health[node] = message
                if message.listening:
                    self.listened.add(node)
                if message.alerts:
                    self.alerted.add(node)

    def _on_refusal(self, refusal: Refusal) -> None:
        self.refusals[refusal.node, refusal.reason] += 1

    def _on_event(self, packet: Packet[Event]) -> None:
        event, now = packet.value, packet.created
        last = self._events.get(event.id)
        self._events[event.id] = event
        if event.retracted:
            self.news.append(("retracted", event))
        elif last is None or last.retracted or abs(event.time - last.time) > _ANOTHER_SOLUTION_S:
            self.first_solved[event.id] = now
            self.news.append(("relocated" if last else "located", event))

    def _on_trigger(self, trigger: Trigger, now: float) -> None:
        event = trigger.cause
        if not isinstance(event, Event):
            return
        if not trigger.active:
            self.first_significant.pop(event.id, None)
            self.news.append(("no longer significant", event))
        elif event.id not in self.first_significant:
            self.first_significant[event.id] = now
            self.news.append(("significant", event))
