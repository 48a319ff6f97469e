"""Operators that thin a stream: dedupe and throttle."""

import heapq
import math
from collections import deque
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field

from foreshock.flow.alarm import Alarm
from foreshock.flow.block import AsInput, Block, Output, receives
from foreshock.flow.expression import Expression, sift
from foreshock.flow.expression.readings import Span, keys_by, ticks
from foreshock.flow.packet import Batch, Packet
from foreshock_codegen.errors import ForeshockError
from foreshock_codegen.files import Settings


class DedupeParams(Settings):
    key: Expression = "it"
    seconds: Span | None = None
    max_keys: int = Field(default=100_000, ge=1)


@dataclass
class DedupeState:
    passed: deque[tuple[int, Any]] = field(default_factory=deque)  # Tick and key, oldest first.


class Dedupe(Block):
    """Passes the first packet of each key, and remembers the key for a while."""

    params: DedupeParams
    state: DedupeState
    out: Output[Any] = Output(AsInput)
    repeats: Output[Any] = Output(AsInput)

    def open(self) -> None:
        self._keys = keys_by(self.params.key)
        self._known = {key for _, key in self.state.passed}

    def partition_key(self, value: Any) -> Any:
        return keys_by(self.params.key)([value])[0]

    @receives(object, pin="in", batch=True)
    def take(self, batch: Batch[Any]) -> None:
        passed, known, now = self.state.passed, self._known, ticks(self.context.clock.now())
        expiry = now - ticks(self.params.seconds) if self.params.seconds else -math.inf
        while passed and passed[0][0] <= expiry:
            known.remove(passed.popleft()[1])
        values, (keys,) = sift(batch.values, [self._keys], self.reject)
        fresh, repeats, most = [], [], self.params.max_keys
        for value, key in zip(values, keys, strict=True):
            if key in known:
                repeats.append(value)
                continue
            fresh.append(value)
            known.add(key)
            passed.append((now, key))
            while len(passed) > most:
                known.remove(passed.popleft()[1])
        self.out.emit_many(fresh)
        self.repeats.emit_many(repeats)


class ThrottleParams(Settings):
    rate: float = Field(ge=1e-6, le=1e6)
    per: Span = 1
    burst: int = Field(default=1, ge=1)
    key: Expression | None = None
    excess: Literal["drop", "delay"] = "drop"
    max_waiting: int = Field(default=10_000, ge=1)
    max_keys: int = Field(default=100_000, ge=1)


@dataclass
class ThrottleState:
    refilled: dict[Any, int] = field(default_factory=dict)  # By key, when its burst is whole again.
    waiting: list[tuple[int, int, Packet[Any]]] = field(default_factory=list)  # A heap by due tick.
    delayed: int = 0


class Throttle(Block):
    """A token bucket for each key, which drops or delays what exceeds the rate."""

    params: ThrottleParams
    state: ThrottleState
    out: Output[Any] = Output(AsInput)
    dropped: Output[Any] = Output(AsInput)

    def open(self) -> None:
        self._keys = keys_by(self.params.key)
        self._interval = max(1, ticks(self.params.per / self.params.rate))
        self._alarm = Alarm(self.context, self._catch_up)
        self._set_alarm()

    def partition_key(self, value: Any) -> Any:
        return keys_by(self.params.key)([value])[0]

    @receives(object, pin="in", batch=True)
    def take(self, batch: Batch[Any]) -> None:
        params, state, now = self.params, self.state, self._alarm.now()
        self._release_until(now)
        values, (keys,) = sift(batch.values, [self._keys], self.reject)
        passed, dropped, credit = [], [], (params.burst - 1) * self._interval
        for value, key in zip(values, keys, strict=True):
            refilled = max(state.refilled.get(key, now), now)
            if (due := refilled - credit) <= now:
                passed.append(value)
            elif params.excess == "drop":
                dropped.append(value)
                continue
            elif not self._delay(Packet(value, batch.stream, batch.created), due):
                continue
            self._remember(key, refilled + self._interval)
        self.out.emit_many(passed)
        self.dropped.emit_many(dropped)
        self._set_alarm()

    def flush(self) -> None:
        self._release_until(math.inf)

    def _delay(self, packet: Packet[Any], due: int) -> bool:
        state = self.state
        if len(state.waiting) >= self.params.max_waiting:
            problem = f"{len(state.waiting)} packets are waiting: raise rate or max_waiting"
            self.reject(packet.value, ForeshockError(problem))
            return False
        state.delayed += 1
        heapq.heappush(state.waiting, (due, state.delayed, packet))
        return True

    def _remember(self, key: Any, refilled: int) -> None:
        """Past `max_keys`, the key that has gone longest without a token is forgotten."""
        known = self.state.refilled
        known.pop(key, None)
        known[key] = refilled
        while len(known) > self.params.max_keys:
            del known[next(iter(known))]

    def _catch_up(self) -> None:
        self._release_until(self._alarm.now())
        self._set_alarm()

    def _release_until(self, now: float) -> None:
        waiting = self.state.waiting
        while waiting and waiting[0][0] <= now:
            packet = heapq.heappop(waiting)[2]
            self.out.emit(packet.value, stream=packet.stream, created=packet.created)

    def _set_alarm(self) -> None:
        if self.state.waiting:
            self._alarm.ring_by(self.state.waiting[0][0])
