"""Merging and significance as dataflow blocks. Merging needs the resource `EventStore`."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field

from foreshock.flow import Batch, Block, Output, Packet, receives
from foreshock.quakes.events.preference import DEFAULT_ORDER
from foreshock.quakes.events.store import EventStore
from foreshock.quakes.model import FLEET, Event, Trigger
from foreshock.quakes.significance import Judge, SignificanceRules
from foreshock_codegen.files import Settings

_FIRST_LOOK_BACK_S = 3600  # A flow may have been killed before its first checkpoint.
_REMEMBERED_S = 365 * 86400
_HELD_S = 10.0  # Our own magnitude dips while a large S wave grows.


class MergeParams(Settings):
    prefer: list[str] = Field(default=list(DEFAULT_ORDER))


@dataclass
class MergeState:
    mark: int | None = None  # How far the store's changes have been passed on.


class Merge(Block):
    """The store commits apart from the flow, so what to emit is asked of the store, by a mark."""

    params: MergeParams
    state: MergeState
    events = Output(Event)

    def open(self) -> None:
        self._store = self.context.resource(EventStore)
        self.context.call_later(0, self._pass_on)

    @receives(Event, batch=True)
    def reports(self, batch: Batch[Event]) -> None:
        self._pass_on()
        self._store.add(batch.values, self.context.clock.now(), self.params.prefer)
        self._pass_on()

    def _pass_on(self) -> None:
        mark = self.state.mark
        since = self.context.clock.now() - _FIRST_LOOK_BACK_S if mark is None else -math.inf
        changed, self.state.mark = self._store.changes(mark or 0, since)
        for event in changed:
            self.events.emit(event, stream=event.id)


@dataclass
class SignificantState:
    active: dict[str, float] = field(default_factory=dict)  # When each id last triggered.
    # When each withdrawal is due, unless its event recovers.
    doubted: dict[str, tuple[float, Trigger]] = field(default_factory=dict)


class Significant(Block):
    """A trigger for each revision of a significant event, and one withdrawal if it ceases to be."""

    params: SignificanceRules
    state: SignificantState
    triggers = Output(Trigger)

    @classmethod
    def check_files(cls, params: SignificanceRules, folder: Path) -> None:
        Judge(params, folder)

    def open(self) -> None:
        self._judge = Judge(self.params, self.context.folder)
        self.context.call_every(86400, self._forget_old)
        for due, _ in self.state.doubted.values():
            self.context.call_at(due, self._withdraw_due)

    @receives(Event)
    def events(self, packet: Packet[Event]) -> None:
        event, active = packet.value, self.state.active
        trigger = self._judge.weigh(event, held=event.id in active)
        now = self.context.clock.now()
        due, _ = self.state.doubted.pop(event.id, (now + _HELD_S, None))
        if trigger.active:
            active[event.id] = now
            self.triggers.emit(trigger)
        elif event.id in active and event.source == FLEET and not event.retracted:
            self.state.doubted[event.id] = due, trigger
            self.context.call_at(due, self._withdraw_due)
        else:
            self._withdraw(trigger)

    def _withdraw_due(self) -> None:
        for name, (due, trigger) in list(self.state.doubted.items()):
            if due <= self.context.clock.now():
                del self.state.doubted[name]
                self._withdraw(trigger)

    def _withdraw(self, trigger: Trigger) -> None:
        if self.state.active.pop(trigger.cause.id, None) is not None:
            self.triggers.emit(trigger)

    def _forget_old(self) -> None:
        oldest = self.context.clock.now() - _REMEMBERED_S
        self.state.active = {name: at for name, at in self.state.active.items() if at >= oldest}
