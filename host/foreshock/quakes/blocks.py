"""Association as a dataflow block."""

from foreshock.flow import Block, Context, Output, Packet, receives
from foreshock.quakes.association import AssociationSettings, Associator
from foreshock.quakes.model import Event, Heartbeat, Pick, Shaking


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
