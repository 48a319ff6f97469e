"""Pairs the packets of two streams that share a key and are close in time."""

import bisect
import math
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from foreshock.flow.alarm import Alarm
from foreshock.flow.block import AsInput, Block, Output, receives
from foreshock.flow.expression import Expression, sift
from foreshock.flow.expression.readings import Margin, Span, keys_by, ticks, ticks_by
from foreshock.flow.packet import Batch, Packet
from foreshock_codegen.errors import InputError
from foreshock_codegen.files import Settings

Entry = tuple[int, int, Any, int, Packet[Any]]
"""Time, serial, key, arrival tick, packet."""


class JoinParams(Settings):
    key: Expression
    right_key: Expression | None = None
    within: Margin
    how: Literal["inner", "left"] = "inner"
    time: Expression | None = None
    right_time: Expression | None = None
    lateness: Margin = 0
    timeout: Span | None = None
    max_held: int = Field(default=100_000, ge=1)

    @model_validator(mode="after")
    def _has_event_time(self) -> Self:
        if self.time is None and (self.right_time or self.lateness):
            raise InputError("right_time and lateness need time", remedy='Add time = "FIELD".')
        return self


@dataclass
class JoinState:
    """Lists have the left side first."""

    held: list[list[Entry]] = field(default_factory=lambda: [[], []])  # Each in order of time.
    watermarks: list[float] = field(default_factory=lambda: [-math.inf, -math.inf])
    unmatched: set[int] = field(default_factory=set)  # Serials of left packets.
    seen: int = 0


class _Side:
    """One side's entries, in order of time, by key and in order of arrival."""

    def __init__(self, held: list[Entry], key: str, time: str | None) -> None:
        self.formulas = [keys_by(key), *([ticks_by(time)] if time else [])]
        self.by_time = held
        self.by_arrival = OrderedDict((e[1], e) for e in sorted(held, key=lambda entry: entry[1]))
        self._by_key: dict[Any, list[Entry]] = {}
        for entry in held:
            self._by_key.setdefault(entry[2], []).append(entry)

    def add(self, entry: Entry) -> None:
        bisect.insort(self.by_time, entry)
        bisect.insort(self._by_key.setdefault(entry[2], []), entry)
        self.by_arrival[entry[1]] = entry

    def remove(self, entry: Entry) -> None:
        for entries in (self.by_time, self._by_key[entry[2]]):
            del entries[bisect.bisect_left(entries, entry[:2])]
        if not self._by_key[entry[2]]:
            del self._by_key[entry[2]]
        del self.by_arrival[entry[1]]

    def between(self, key: Any, first: int, last: int) -> list[Entry]:
        entries = self._by_key.get(key, [])
        start, stop = (bisect.bisect_left(entries, (time,)) for time in (first, last + 1))
        return entries[start:stop]

    def oldest(self) -> Entry:
        return next(iter(self.by_arrival.values()))


class Join(Block):
    """Emits {key, left, right} for every pair. A left join adds right = null for the unpaired."""

    params: JoinParams
    state: JoinState
    out = Output(dict)
    late: Output[Any] = Output(AsInput)
    evicted: Output[Any] = Output(AsInput)

    def open(self) -> None:
        params, (left, right) = self.params, self.state.held
        self._sides = (
            _Side(left, params.key, params.time),
            _Side(right, params.right_key or params.key, params.right_time or params.time),
        )
        self._within = ticks(params.within)
        self._alarm = Alarm(self.context, self._catch_up)
        self._alarm.ring_by(self._deadline())

    @receives(object, batch=True)
    def left(self, batch: Batch[Any]) -> None:
        self._take(batch, 0)

    @receives(object, batch=True)
    def right(self, batch: Batch[Any]) -> None:
        self._take(batch, 1)

    def flush(self) -> None:
        for side in self._sides:
            self._expire(side, math.inf)

    def _take(self, batch: Batch[Any], index: int) -> None:
        self._catch_up()
        state, now, lateness = self.state, self._alarm.now(), ticks(self.params.lateness)
        values, (keys, *timed) = sift(batch.values, self._sides[index].formulas, self.reject)
        times = timed[0] if timed else [int(state.watermarks[index])] * len(values)
        for value, key, time in zip(values, keys, times, strict=True):
            if time < state.watermarks[index]:
                self.late.emit(value)
                continue
            state.watermarks[index] = max(state.watermarks[index], time - lateness)
            state.seen += 1
            entry = (time, state.seen, key, now, Packet(value, batch.stream, batch.created))
            self._pair(entry, index)
            self._hold(entry, self._sides[index])
        self._alarm.ring_by(self._deadline())

    def _pair(self, entry: Entry, index: int) -> None:
        time, serial, key, _, _ = entry
        if index == 0:
            self.state.unmatched.add(serial)
        for other in self._sides[1 - index].between(key, time - self._within, time + self._within):
            left, right = (other, entry) if index else (entry, other)
            self.state.unmatched.discard(left[1])
            self._emit(left, right[4].value)

    def _hold(self, entry: Entry, side: _Side) -> None:
        side.add(entry)
        self._expire_by_watermarks()
        while len(side.by_time) > self.params.max_held:
            oldest = side.oldest()
            self.evicted.emit(oldest[4].value, stream=oldest[4].stream, created=oldest[4].created)
            self._let_go(side, oldest)

    def _expire_by_watermarks(self) -> None:
        for side, watermark in zip(self._sides, reversed(self.state.watermarks), strict=True):
            self._expire(side, watermark - self._within)

    def _expire(self, side: _Side, before: float) -> None:
        while side.by_time and side.by_time[0][0] < before:
            self._let_go(side, side.by_time[0])

    def _let_go(self, side: _Side, entry: Entry) -> None:
        side.remove(entry)
        if entry[1] in self.state.unmatched:
            self.state.unmatched.remove(entry[1])
            if self.params.how == "left":
                self._emit(entry, None)

    def _emit(self, left: Entry, right: Any) -> None:
        packet = left[4]
        record = {"key": left[2], "left": packet.value, "right": right}
        self.out.emit(record, stream=packet.stream, created=packet.created)

    def _catch_up(self) -> None:
        now, timeout = self._alarm.now(), self.params.timeout
        if self.params.time is None:
            self.state.watermarks = [max(now, *self.state.watermarks)] * 2
            self._expire_by_watermarks()
        for side in self._sides:
            while timeout and side.by_time and side.oldest()[3] + ticks(timeout) <= now:
                self._let_go(side, side.oldest())
        self._alarm.ring_by(self._deadline())

    def _deadline(self) -> float:
        deadline = math.inf
        for side in self._sides:
            if side.by_time and self.params.time is None:
                deadline = min(deadline, side.by_time[0][0] + self._within + 1)
            if side.by_time and self.params.timeout:
                deadline = min(deadline, side.oldest()[3] + ticks(self.params.timeout))
        return deadline
