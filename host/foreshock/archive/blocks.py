"""Ranking as a dataflow block. It needs the resource `Catalogue`."""

from dataclasses import dataclass

from pydantic import Field

from foreshock.archive.catalogue import Catalogue
from foreshock.archive.ranking import RankedItem, rank
from foreshock.flow import Block, Output, Packet, Timer, receives
from foreshock.quakes.blocks import Trigger
from foreshock.quakes.model import Event
from foreshock_codegen.files import Settings


@dataclass(frozen=True)
class Ranking:
    events: tuple[Event, ...]
    items: tuple[RankedItem, ...]


class RankParams(Settings):
    every_s: float = Field(default=1.0, ge=0)


class Rank(Block):
    """Ranks at once on a trigger, then at most every `every_s` while revisions keep coming."""

    params: RankParams
    rankings = Output(Ranking)

    def open(self) -> None:
        self._catalogue = self.context.resource(Catalogue)
        self._events: dict[str, Event] = {}
        self._pause: Timer | None = None
        self._stale = False

    @receives(Trigger)
    def triggers(self, packet: Packet[Trigger]) -> None:
        event = packet.value.event
        if packet.value.active:
            self._events[event.id] = event
        else:
            self._events.pop(event.id, None)
        self._stale = True
        if self._pause is None:
            self._rank_and_pause()

    def _rank_and_pause(self) -> None:
        self._pause = None
        if self._stale:
            self.flush()
            self._pause = self.context.call_later(self.params.every_s, self._rank_and_pause)

    def flush(self) -> None:
        if self._stale:
            self._stale = False
            events = tuple(self._events.values())
            items = rank(self._catalogue, events, self.context.clock.now())
            self.rankings.emit(Ranking(events, tuple(items)))
