"""What all sinks share: a packet is made ready, put in the outbox, and delivered from there."""

import uuid
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec
from pydantic import Field

from foreshock.flow.block import Block, Unavailable
from foreshock.flow.packet import Batch, packet_type_of
from foreshock.flow.store.log import MemoryLog
from foreshock.flow.store.outbox import Destination, Losses, Outbox
from foreshock.flow.store.store import store_of
from foreshock.flow.timers import Timer
from foreshock_codegen.errors import ForeshockError, InputError
from foreshock_codegen.files import Settings

_LIMIT_ON_DISK, _LIMIT_IN_MEMORY = 10_000_000, 10_000
_LOOK_SECONDS = 0.01  # With no store, how often a sink looks in on a delivery under way.


class SinkParams(Settings):
    outbox_limit: int | None = Field(default=None, ge=1)  # Packets; then the sink pushes back.


@dataclass
class SinkState:
    """Where the outbox of a flow with no store waits out a restart or an edit of the block."""

    identity: str = ""
    kind: str = ""  # Of the sink that prepared `unsent`.
    sent: int = 0
    unsent: list[Any] = field(default_factory=list)


class Sink(Block):
    """A subclass has one input, whose handler calls `post`."""

    params: SinkParams
    state: SinkState

    def destination(self) -> Destination:
        raise NotImplementedError

    def prepare(self, value: Any) -> Any:
        """The item to keep in the outbox. If refused, it is what the dead letter holds."""
        return value if type(value) is bytes else msgspec.json.decode(json_bytes(value))

    def open(self) -> None:
        self._store = store = store_of(self.context)
        self._timer: Timer | None = None
        state, name = self.state, self.context.name
        if store:
            self._outbox = store.outbox(name)
        else:
            state.identity = state.identity or uuid.uuid4().hex
            self._outbox = Outbox(name, MemoryLog(state.sent, state.unsent), state.identity)
        kind = type(self).__name__
        earlier = store.log(f"kind/{name}").mark if store else state.kind
        if earlier and earlier != kind and self._outbox.items:
            raise InputError(
                f"{name!r} has {len(self._outbox.items)} undelivered packets, "
                f"which only a {earlier} sink can send",
                remedy="Keep its kind until they are through; `set` can point it elsewhere.",
            )
        self._outbox.attach(self.destination(), self)
        state.kind = kind
        if store:
            store.log(f"kind/{name}").mark = kind
        self._look_later()

    def undelivered(self) -> int:
        store = store_of(self.context)
        return len(store.outbox(self.context.name).items if store else self.state.unsent)

    def is_failing(self) -> bool:
        return self._outbox.problem is not None

    def post(self, batch: Batch[Any]) -> None:
        outbox, store = self._outbox, self._store
        if outbox.problem and store and not store.faults.sender_logs:
            raise Unavailable(outbox.problem)
        limit = self.params.outbox_limit or (_LIMIT_ON_DISK if store else _LIMIT_IN_MEMORY)
        room = max(0, limit - len(outbox.items))
        outbox.items.extend(self.prepare_each(batch.values[:room]))
        if store is None:
            outbox.deliver()
            self._look_later()
        if len(batch) > room:
            raise Unavailable(f"the outbox is full, at {limit} packets", handled=room)

    def prepare_each(self, values: list[Any]) -> list[Any]:
        items = []
        for value in values:
            try:
                items.append(self.prepare(value))
            except (ValueError, TypeError, OverflowError, RecursionError) as error:
                self.reject(value, error if isinstance(error, InputError) else str(error))
        return items

    def flush(self) -> None:
        if self._store is None:
            outbox = self._outbox
            outbox.drain()
            for item in outbox.items.read(outbox.items.start, len(outbox.items)):
                self.reject(item, f"the flow ended before it was delivered: {outbox.problem}")
            with suppress(ForeshockError):  # The engine's owner need not keep count.
                self.context.resource(Losses)[self.context.name] += len(outbox.items)
            outbox.items.trim(outbox.items.stop)

    def close(self) -> None:
        if self._store is None:
            self._outbox.close()
            self.state.sent = self._outbox.items.start

    def _look_later(self) -> None:
        if self._store is None and self._outbox.items and self._timer is None:
            seconds = self._outbox.seconds_to_retry() or _LOOK_SECONDS
            self._timer = self.context.call_later(seconds, self._look)

    def _look(self) -> None:
        self._timer = None
        self._outbox.deliver()
        self._look_later()


def _plain(value: Any) -> Any:
    if registered := packet_type_of(type(value)):
        return registered.to_plain(value)
    if type(value).__module__ == "numpy":
        return value.tolist()
    if isinstance(value, deque):
        return list(value)
    raise TypeError(f"a {type(value).__qualname__} has no form in JSON")


json_bytes = msgspec.json.Encoder(enc_hook=_plain).encode


def text_of(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json_bytes(value).decode()


def body_of(value: Any) -> bytes:
    return value if isinstance(value, bytes) else text_of(value).encode()


def as_record(value: Any) -> dict[str, Any]:
    """The value as JSON would hold it, which must be an object with something in it."""
    record = msgspec.json.decode(json_bytes(value))
    if not (isinstance(record, dict) and record):
        raise InputError(f"expected a record with fields, and got a {type(value).__name__}")
    return record
