"""Association and significance as dataflow blocks."""

from dataclasses import dataclass

from foreshock.flow import Block, Output, Packet, receives
from foreshock.quakes.association import AssociationSettings, Associator
from foreshock.quakes.model import Event, Heartbeat, Pick, Shaking
from foreshock.quakes.significance import SignificanceRules, is_significant


@dataclass(frozen=True)
class Trigger:
    """A revision of a significant event; not `active` if the event has ceased to be one."""

    event: Event
    active: bool


class Associate(Block):
    """Emits every new, revised and retracted event."""

    params: AssociationSettings
    events = Output(Event)

    def open(self) -> None:
        self._associator = Associator(self.params)

    @receives(Pick)
    def picks(self, packet: Packet[Pick]) -> None:
        self._emit(self._associator.add_pick(packet.value))

    @receives(Shaking)
    def shaking(self, packet: Packet[Shaking]) -> None:
        self._emit(self._associator.add_shaking(packet.value))

    @receives(Heartbeat)
    def heartbeats(self, packet: Packet[Heartbeat]) -> None:
        beat = packet.value
        self._associator.add_station(beat.station, beat.lat, beat.lon, beat.time)

    def _emit(self, events: list[Event]) -> None:
        for event in events:
            self.events.emit(event, stream=event.id)


class Significant(Block):
    params: SignificanceRules
    triggers = Output(Trigger)

    def open(self) -> None:
        self._active: set[str] = set()

    @receives(Event)
    def events(self, packet: Packet[Event]) -> None:
        event = packet.value
        if is_significant(event, self.params):
            self._active.add(event.id)
            self.triggers.emit(Trigger(event, active=True))
        elif event.id in self._active:
            self._active.remove(event.id)
            self.triggers.emit(Trigger(event, active=False))
