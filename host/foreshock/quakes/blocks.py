"""Association and significance as dataflow blocks."""

from dataclasses import dataclass, field

from foreshock.flow import Block, Context, Output, Packet, packet_type, receives
from foreshock.quakes.association import AssociationSettings, Associator
from foreshock.quakes.model import Arrival, Event, Heartbeat, Pick, Shaking
from foreshock.quakes.significance import SignificanceRules, is_significant

for _kind in (Arrival, Event, Heartbeat, Pick, Shaking):
    packet_type(f"quakes.{_kind.__name__.lower()}")(_kind)


@packet_type("quakes.trigger")
@dataclass(frozen=True)
class Trigger:
    """A revision of a significant event; not `active` if the event has ceased to be one."""

    event: Event
    active: bool


class Associate(Block):
    """Emits every new, revised and retracted event.

    What it knows outlives a restart, but not a kill or a change of its parameters.
    """

    params: AssociationSettings
    events = Output(Event)

    def __init__(self, params: AssociationSettings, context: Context) -> None:
        super().__init__(params, context)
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


@dataclass
class SignificantState:
    active: set[str] = field(default_factory=set)  # Event ids.


class Significant(Block):
    params: SignificanceRules
    state: SignificantState
    triggers = Output(Trigger)

    @receives(Event)
    def events(self, packet: Packet[Event]) -> None:
        event = packet.value
        if is_significant(event, self.params):
            self.state.active.add(event.id)
            self.triggers.emit(Trigger(event, active=True))
        elif event.id in self.state.active:
            self.state.active.remove(event.id)
            self.triggers.emit(Trigger(event, active=False))
