"""The open windows of each shape. Positions are whole numbers: microseconds, or packets.

A shape keeps all that matters in a `Held`, and rebuilds its indexes from it.
"""

import heapq
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from foreshock.flow.windows.aggregates import Cell, Folder, Sample
from foreshock_codegen.errors import ForeshockError

Held = dict[Any, Any]


class FullError(ForeshockError):
    """Taking the packet would pass a bound on memory."""


class Closed(NamedTuple):
    key: Any
    cell: Cell
    span: tuple[int, int] | None


@dataclass(frozen=True)
class Limits:
    windows: int
    items: float  # Infinite where a cell does not grow.

    def check(self, windows: int, items: int) -> None:
        if windows > self.windows:
            raise FullError(f"{self.windows} windows are open: raise max_open, or use fewer keys")
        if items > self.items:
            raise FullError(f"the window holds {self.items} packets: raise max_items")


class Shape(ABC):
    due: float = math.inf
    """No window closes before the watermark gets here."""

    def __init__(self, held: Held, folder: Folder, limits: Limits, size: int, slide: int) -> None:
        self._held, self._folder, self._limits = held, folder, limits
        self._size, self._slide = size, slide
        self._open = self._index()

    @abstractmethod
    def _index(self) -> int:
        """Rebuild what is derived from `held`, and count the open windows."""

    @abstractmethod
    def add(self, position: int, key: Any, sample: Sample, watermark: float) -> bool:
        """False if the packet is late. After `FullError`, nothing has changed."""

    @abstractmethod
    def close(self, watermark: float) -> Iterator[Closed]:
        """The windows that end by then, in order of end, then of the key's text."""


class Fixed(Shape):
    """Tumbling or sliding in time, aligned to zero. Holds {end: {key: cell}}."""

    def _index(self) -> int:
        self._ends = sorted(self._held)
        self.due = self._ends[0] if self._ends else math.inf
        return sum(map(len, self._held.values()))

    def add(self, position: int, key: Any, sample: Sample, watermark: float) -> bool:
        last_end = position - position % self._slide + self._size
        if last_end <= watermark:
            return False
        if self._size == self._slide and (cells := self._held.get(last_end)):
            cell = cells.get(key)
            if cell and cell[0] < self._limits.items:
                self._folder.add(cell, sample)
                return True
        self._add_to(range(last_end, int(max(position, watermark)), -self._slide), key, sample)
        return True

    def _add_to(self, ends: range, key: Any, sample: Sample) -> None:
        held = self._held
        cells = [held[end].get(key) if end in held else None for end in ends]
        fullest = max([cell[0] for cell in cells if cell], default=0)
        self._limits.check(self._open + cells.count(None), fullest + 1)
        for end, cell in zip(ends, cells, strict=True):
            if cell:
                self._folder.add(cell, sample)
                continue
            if end not in held:
                held[end] = {}
                heapq.heappush(self._ends, end)
                self.due = self._ends[0]
            held[end][key] = self._folder.start(sample)
            self._open += 1

    def close(self, watermark: float) -> Iterator[Closed]:
        while self._ends and self._ends[0] <= watermark:
            end = heapq.heappop(self._ends)
            cells = self._held.pop(end)
            self._open -= len(cells)
            for key in sorted(cells, key=repr):
                yield Closed(key, cells[key], (end - self._size, end))
        self.due = self._ends[0] if self._ends else math.inf


class Sessions(Shape):
    """Ends `size` after a key's latest packet. Holds {key: [[start, end, cell], ...]}."""

    def _index(self) -> int:
        # An entry's end may be too early, and its session may be gone: `close` sorts that out.
        self._ends: list[tuple[int, str, int, Any, list[Any]]] = []
        self._serials = itertools.count()
        for key, sessions in self._held.items():
            for session in sessions:
                self._schedule(key, session)
        return len(self._ends)

    def _schedule(self, key: Any, session: list[Any]) -> None:
        heapq.heappush(self._ends, (session[1], repr(key), next(self._serials), key, session))
        self.due = self._ends[0][0]

    def add(self, position: int, key: Any, sample: Sample, watermark: float) -> bool:
        end = position + self._size
        met = [each for each in self._held.get(key, ()) if each[0] < end and position < each[1]]
        # Any other packet behind the watermark might belong to a session that has closed.
        if position < watermark and not any(each[0] <= position for each in met):
            return False
        self._limits.check(self._open + 1 - len(met), sum(each[2][0] for each in met) + 1)
        self._open += 1 - len(met)
        if not met:
            session = [position, end, self._folder.start(sample)]
            self._held.setdefault(key, []).append(session)
            self._schedule(key, session)
            return True
        session, *bridged = met
        self._folder.add(session[2], sample)
        session[:2] = min(position, session[0]), max(end, session[1])
        for other in bridged:
            self._folder.merge(session[2], other[2])
            session[:2] = min(session[0], other[0]), max(session[1], other[1])
            self._forget(key, other)
        return True

    def close(self, watermark: float) -> Iterator[Closed]:
        while self._ends and self._ends[0][0] <= watermark:
            end, _, _, key, session = heapq.heappop(self._ends)
            if session and session[1] > end:
                self._schedule(key, session)
            elif session:
                closed = Closed(key, session[2], (session[0], end))
                self._forget(key, session)
                self._open -= 1
                yield closed
        self.due = self._ends[0][0] if self._ends else math.inf

    def _forget(self, key: Any, session: list[Any]) -> None:
        session.clear()
        self._held[key].remove([])
        if not self._held[key]:
            del self._held[key]


class Counted(Shape):
    """Tumbling or sliding over each key's own packets. Holds {key: [cell, ...]}, oldest first."""

    def _index(self) -> int:
        self._full: list[Any] = []
        return sum(map(len, self._held.values()))

    def add(self, position: int, key: Any, sample: Sample, watermark: float) -> bool:
        cells = self._held.get(key, [])
        starts = not cells or cells[-1][0] == self._slide
        self._limits.check(self._open + starts, cells[0][0] + 1 if cells else 1)
        for cell in cells:
            self._folder.add(cell, sample)
        if starts:
            cells.append(self._folder.start(sample))
            self._held[key] = cells
            self._open += 1
        if cells[0][0] == self._size:
            self._full.append(key)
            self.due = -math.inf
        return True

    def close(self, watermark: float) -> Iterator[Closed]:
        if watermark == math.inf:
            self._full = [key for key in sorted(self._held, key=repr) for _ in self._held[key]]
        for key in self._full:
            yield Closed(key, self._held[key].pop(0), None)
            self._open -= 1
            if not self._held[key]:
                del self._held[key]
        self._full, self.due = [], math.inf
