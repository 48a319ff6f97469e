"""Significance as a dataflow block."""

from dataclasses import dataclass, field

from foreshock.flow import Block, Output, Packet, receives
from foreshock.quakes.model import Event, Trigger
from foreshock.quakes.significance import SignificanceRules, is_significant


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
