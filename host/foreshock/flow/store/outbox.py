"""Takes a sink's packets to their destination: in order, with back-off, until they arrive."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

from foreshock.flow.block import Block, Unavailable
from foreshock.flow.store.database import DiskFullError
from foreshock.flow.store.log import Log, MemoryLog

log = logging.getLogger("foreshock.flow")

RETRY_SECONDS = (0.1, 30.0)  # The first pause after a failure, and the longest.
_ITEMS_PER_TRIP = 100  # At least; so that a thread is not woken for each one.

Refusals = list[tuple[Any, str]]  # Items that no retry would help, each with the reason.


class RetryLaterError(Exception):
    """The destination says how many seconds to stay away."""

    def __init__(self, problem: str, seconds: float) -> None:
        super().__init__(problem)
        self.seconds = seconds


class Losses(Counter[str]):
    """A resource of a flow with no store: by sink, the packets given up undelivered."""


class Destination:
    """Where a sink's items go. It is used by one thread at a time."""

    is_remote = True  # Then `send` runs on a thread, and a failed one may yet have arrived.
    batch_size = 1
    outbox: "Outbox"

    def open(self) -> None:
        """Runs on the engine's thread, once `outbox` is set."""

    def send(self, items: Sequence[Any], first: int) -> Refusals:
        """Deliver the items numbered from `first`. Raise to have them all tried again."""
        raise NotImplementedError

    def close(self) -> None:
        """Let go of files and connections. `send` takes them again if it needs them."""


@dataclass
class _Trip:
    """What came of an attempt to deliver some items."""

    stop: int
    refusals: Refusals = field(default_factory=list)
    error: Exception | None = None


class Outbox:
    """Outlives its block, so that an edit or a restart of the block never interrupts delivery."""

    def __init__(
        self, name: str, items: Log | MemoryLog, identity: str, guarantee: str = "at_least_once"
    ) -> None:
        self.name = name
        self.items = items
        self.identity = f"{identity}/{name}"
        self.guarantee = guarantee
        self.problem: str | None = None  # Why the latest attempt failed.
        self.out_of_room = False
        self._destination: Destination | None = None
        self._courier = ThreadPoolExecutor(1, f"outbox {name}")
        self._trip: Future[_Trip] | None = None
        self._closing = False
        self._retry_at = 0.0
        self._pause = RETRY_SECONDS[0]

    def attach(self, destination: Destination, sink: Block) -> None:
        """Failures and refused items are counted against `sink`."""
        destination.outbox = self
        destination.open()
        if self._destination:
            self._release(self._destination)
        self._destination, self._sink = destination, sink

    def key(self, number: int, body: bytes) -> str:
        """With the body in it, a number that a crash gave to another packet makes another key."""
        return blake2b(f"{self.identity}/{number}/".encode() + body, digest_size=16).hexdigest()

    def seconds_to_retry(self) -> float | None:
        is_paused = self.problem and not self._trip and self._has_ready()
        return max(0.0, self._retry_at - time.monotonic()) if is_paused else None

    def deliver(self) -> None:
        """Move things along without waiting for anything remote."""
        if self._trip:
            if not self._trip.done():
                return
            self._settle(self._trip.result())
        destination, items = self._destination, self.items
        while destination and self._has_ready() and time.monotonic() >= self._retry_at:
            batch = items.read(items.start, max(destination.batch_size, _ITEMS_PER_TRIP))
            if destination.is_remote:
                self._trip = self._courier.submit(self._carry, destination, batch, items.start)
                self._trip.add_done_callback(lambda _: self._sink.context.wake())
                return
            self._settle(self._carry(destination, batch, items.start))

    def drain(self) -> None:
        """Wait until all is delivered or an attempt has failed."""
        self._retry_at = 0.0
        self.deliver()
        while self._trip:
            self._settle(self._trip.result())
            if not self.problem:
                self.deliver()

    def close(self) -> None:
        """Waits for the one attempt that may be under way."""
        self._closing = True
        if self._trip:
            self._settle(self._trip.result())
        if self._destination:
            self._release(self._destination)
            self._destination = None
        self._courier.shutdown()

    def _release(self, destination: Destination) -> None:
        if destination.is_remote:
            self._courier.submit(destination.close)
        else:
            destination.close()

    def _has_ready(self) -> bool:
        """What a crash could still undo may leave only where repeats are allowed."""
        items = self.items
        return items.start < (items.stop if self.guarantee == "at_least_once" else items.committed)

    def _carry(self, destination: Destination, items: list[Any], first: int) -> _Trip:
        trip = _Trip(first)
        for offset in range(0, len(items), destination.batch_size):
            batch = items[offset : offset + destination.batch_size]
            try:
                trip.refusals += destination.send(batch, trip.stop)
            except Exception as error:
                trip.error = error
                if destination.is_remote and self.guarantee == "at_most_once":
                    trip.refusals += [(item, f"tried once: {error}") for item in batch]
                    trip.stop += len(batch)
                break
            trip.stop += len(batch)
            if self._closing or destination is not self._destination:
                break
        return trip

    def _settle(self, trip: _Trip) -> None:
        self._trip = None
        if trip.stop > self.items.start and not trip.error:
            self._pause = RETRY_SECONDS[0]
        self.items.trim(trip.stop)
        for item, reason in trip.refusals:
            self._sink.reject(item, reason)
        error = trip.error
        problem = (str(error) or type(error).__name__) if error else None
        if problem:
            self._sink.context.host.report(Unavailable(f"cannot deliver: {problem}"))
        elif self.problem:
            log.warning("block %r is delivering again", self.name)
        self.problem, self.out_of_room = problem, isinstance(error, DiskFullError)
        if error:
            asked = error.seconds if isinstance(error, RetryLaterError) else 0.0
            self._retry_at = time.monotonic() + max(self._pause, asked)
            self._pause = min(2 * self._pause, RETRY_SECONDS[1])
