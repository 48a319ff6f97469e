"""The bounded queue in front of a block."""

from collections import deque
from time import perf_counter
from typing import Any

from foreshock.flow.packet import Batch
from foreshock.flow.spec import WhenFull

Entry = tuple[str, Batch[Any], float]  # The pin, the packets, and their arrival by perf_counter.


class Inbox:
    """One queue for all inputs, so that the block sees packets in the order they were sent."""

    def __init__(self) -> None:
        self.entries: deque[Entry] = deque()
        self.capacity = 1
        self.when_full: WhenFull = "wait"
        self.length = 0  # Packets; end marks take no room and are never dropped.
        self.longest = 0
        self.dropped = 0

    def put(self, pin: str, batch: Batch[Any]) -> None:
        self.entries.append((pin, batch, perf_counter()))
        self.length += len(batch.values)
        if self.length > self.longest:
            self.longest = self.length

    def overflow(self, pin: str, batch: Batch[Any]) -> None:
        """Meet packets for which there is no room, and for which the block can make none."""
        if self.when_full == "drop_newest":
            self.dropped += len(batch)
            return
        if self.when_full == "drop_oldest":
            kept = batch.part(-self.capacity)
            self.dropped += len(batch) - len(kept)
            self._drop_oldest(self.length + len(kept) - self.capacity)
            batch = kept
        # Under "wait", the sender's call cannot be undone; it gets no other until there is room.
        self.put(pin, batch)

    def consume(self, count: int) -> None:
        """Remove the first `count` packets of the first entry."""
        pin, batch, arrived = self.entries.popleft()
        self.length -= count
        if count < len(batch.values):
            self.entries.appendleft((pin, batch.part(count), arrived))

    def take_all(self) -> list[Entry]:
        entries = list(self.entries)
        self.entries.clear()
        self.length = 0
        return entries

    def copies_of(self, mark: int) -> int:
        return sum(batch.mark == mark for _, batch, _ in self.entries)

    def _drop_oldest(self, count: int) -> None:
        marks = []
        self.dropped += count
        while count > 0:
            batch = self.entries[0][1]
            if batch.mark:
                marks.append(self.entries.popleft())
            else:
                self.consume(min(count, len(batch)))
                count -= len(batch)
        self.entries.extendleft(reversed(marks))
