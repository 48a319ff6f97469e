"""Ranking as a dataflow block. It needs the resource `Catalogue`."""

from dataclasses import dataclass, field

from pydantic import Field

from foreshock.archive.catalogue import Catalogue
from foreshock.archive.ranking import RankedItem, rank
from foreshock.flow import Block, Output, Packet, Timer, receives
from foreshock.quakes.model import Event, Trigger
from foreshock_codegen.files import Settings


@dataclass(frozen=True)
class Ranking:
    events: tuple[Event, ...]
    items: tuple[RankedItem, ...]


class RankParams(Settings):
    every_s: float = Field(default=1.0, ge=0)


@dataclass
class RankState:
    events: dict[str, Event] = field(default_factory=dict)
    stale: bool = False  # Whether the events have changed since the last ranking.


class Rank(Block):
    """Ranks at once on a trigger, then at most every `every_s` while revisions keep coming."""

    params: RankParams
    state: RankState
    rankings = Output(Ranking)

    def open(self) -> None:
        self._catalogue = self.context.resource(Catalogue)
        self._pause: Timer | None = None
        if self.state.stale:
            self._pause = self.context.call_later(0, self._rank_and_pause)

    @receives(Trigger)
    def triggers(self, packet: Packet[Trigger]) -> None:
        event = packet.value.cause
        if not isinstance(event, Event):
            return
        if packet.value.active:
            self.state.events[event.id] = event
        else:
            self.state.events.pop(event.id, None)
        self.state.stale = True
        if self._pause is None:
            self._rank_and_pause()

    def _rank_and_pause(self) -> None:
        self._pause = None
        if self.state.stale:
            self.flush()
            self._pause = self.context.call_later(self.params.every_s, self._rank_and_pause)

    def flush(self) -> None:
        if self.state.stale:
            self.state.stale = False
            events = tuple(self.state.events.values())
            items = rank(self._catalogue, events, self.context.clock.now())
            self.rankings.emit(Ranking(events, tuple(items)))
