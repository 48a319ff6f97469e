"""Puts a stream in order, as far as a bounded buffer can."""

import bisect
import math
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import Field, model_validator

from foreshock.flow.alarm import Alarm
from foreshock.flow.block import AsInput, Block, Output, receives
from foreshock.flow.expression import Expression, sift
from foreshock.flow.expression.readings import Margin, Span, ranks_by, ticks, ticks_by
from foreshock.flow.packet import Batch, Packet
from foreshock_codegen.errors import InputError
from foreshock_codegen.files import Settings

Entry = tuple[Any, int, int, Packet[Any]]
"""Rank, serial (negative when descending, which keeps ties in order), arrival tick, packet."""


class SortParams(Settings):
    by: Expression
    descending: bool = False
    count: int = Field(default=1000, ge=1)
    seconds: Span | None = None
    lateness: Margin | None = None

    @model_validator(mode="after")
    def _time_runs_forward(self) -> Self:
        if self.descending and self.lateness is not None:
            raise InputError("lateness needs ascending times", remedy="Remove one of the two.")
        return self


@dataclass
class SortState:
    order: tuple[str, bool, bool] | None = None  # What the entries were ranked by.
    held: list[Entry] = field(default_factory=list)  # Sorted.
    newest: float = -math.inf
    seen: int = 0


class Sort(Block):
    """Holds packets back, and lets the least go when it is full or one has waited enough."""

    params: SortParams
    state: SortState
    out: Output[Any] = Output(AsInput)

    def open(self) -> None:
        params = self.params
        self._order = (params.by, params.descending, params.lateness is None)
        self._ranks = (ranks_by if params.lateness is None else ticks_by)(params.by)
        by_arrival = sorted(self.state.held, key=lambda entry: abs(entry[1]))
        self._waiting = OrderedDict((entry[1], entry) for entry in by_arrival)
        self._alarm = Alarm(self.context, self._catch_up)
        if self.state.held:
            self._alarm.ring_by(self._alarm.now())

    @receives(object, pin="in", batch=True)
    def take(self, batch: Batch[Any]) -> None:
        self._catch_up()
        params, state, now = self.params, self.state, self._alarm.now()
        values, (ranks,) = sift(batch.values, [self._ranks], self.reject)
        for value, rank in zip(values, ranks, strict=True):
            state.seen += 1
            serial = -state.seen if params.descending else state.seen
            entry = (rank, serial, now, Packet(value, batch.stream, batch.created))
            bisect.insort(state.held, entry)
            self._waiting[serial] = entry
            while len(state.held) > params.count:
                self._release()
            if params.lateness is not None:
                state.newest = max(state.newest, rank)
                while state.held and state.held[0][0] <= state.newest - ticks(params.lateness):
                    self._release()
        self._alarm.ring_by(self._deadline())

    def flush(self) -> None:
        while self.state.held:
            self._release()

    def _release(self) -> None:
        held = self.state.held
        _, serial, _, packet = held.pop(0 if held[0][1] > 0 else -1)
        del self._waiting[serial]
        self.out.emit(packet.value, stream=packet.stream, created=packet.created)

    def _catch_up(self) -> None:
        if self.state.order != self._order:  # After an edit, old ranks don't compare with new.
            self.flush()
            self.state.order, self.state.newest = self._order, -math.inf
        now = self._alarm.now()
        while self._deadline() <= now:
            self._release()
        self._alarm.ring_by(self._deadline())

    def _deadline(self) -> float:
        if not (self.params.seconds and self._waiting):
            return math.inf
        return next(iter(self._waiting.values()))[2] + ticks(self.params.seconds)
