"""A queue on disk: what both a journal and an outbox are made of."""

from collections.abc import Sequence
from typing import Any

from foreshock.flow.store.codec import decode, encode
from foreshock.flow.store.database import Database


class Log:
    """Items numbered from zero, appended at `stop` and trimmed at `start`.

    Changes stay in memory until a transaction calls `write`, and `written` once it has committed.
    Only the newest batch and the one being read take up memory, however long the log is.
    """

    def __init__(self, database: Database, name: str, *, keep_items: bool = True) -> None:
        """Without `keep_items` only the count is stored, so a restart finds the log empty."""
        self._database = database
        self._name = name
        self._keep_items = keep_items
        row = database.execute("SELECT start, stop, mark FROM logs WHERE log = ?", name).fetchone()
        self._on_disk: tuple[int, int, Any] = (*row[:2], decode(row[2])) if row else (0, 0, None)
        # The mark is its user's: an immutable value that is committed together with `start`.
        self.start, self.committed, self.mark = self._writing = self._on_disk
        self._staged: list[Any] = []  # The items from `committed` on.
        self._cached_from = self.committed
        self._cached: list[Any] = []

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    def stop(self) -> int:
        return self.committed + len(self._staged)

    @property
    def committed_start(self) -> int:
        """Where a restart would find `start`."""
        return self._on_disk[0]

    @property
    def changed(self) -> bool:
        return self._on_disk != self._summary()

    def extend(self, items: Sequence[Any]) -> None:
        self._staged += items

    def trim(self, start: int) -> None:
        self.start = max(self.start, start)

    def read(self, position: int, limit: int) -> list[Any]:
        """Up to `limit` items, all committed or all not. Empty only at the end of the log."""
        if position >= self.committed:
            offset = position - self.committed
            return self._staged[offset : offset + limit]
        if not 0 <= position - self._cached_from < len(self._cached):
            query = "SELECT start, data FROM batches WHERE log = ? AND stop > ? ORDER BY stop"
            row = self._database.execute(f"{query} LIMIT 1", self._name, position).fetchone()
            self._cached_from, self._cached = row[0], decode(row[1])
        offset = position - self._cached_from
        return self._cached[offset : offset + limit]

    def write(self, *, trimmed: bool = True) -> None:
        """Only a checkpoint may store the trimming, since only it stores what came of the items."""
        execute, name = self._database.execute, self._name
        start, stop, mark = self._writing = self._summary(trimmed)
        execute("DELETE FROM batches WHERE log = ? AND stop <= ?", name, start)
        if (first := max(start, self.committed)) < stop:
            data = encode(self._staged[first - self.committed :])
            execute("INSERT INTO batches VALUES (?, ?, ?, ?)", name, first, stop, data)
        execute("REPLACE INTO logs VALUES (?, ?, ?, ?)", name, start, stop, encode(mark))

    def written(self) -> None:
        self._on_disk = self._writing
        if not self._keep_items:
            untrimmed = max(0, self.start - self._cached_from)
            self._cached = (self._cached + self._staged)[untrimmed:]
            self._cached_from = self.stop - len(self._cached)
        elif self._staged and self.start >= self._cached_from + len(self._cached):
            self._cached_from, self._cached = self.committed, self._staged
        self.committed, self._staged = self.stop, []

    def _summary(self, trimmed: bool = True) -> tuple[int, int, Any]:
        if not trimmed:
            return (self.committed_start, self.stop, self._on_disk[2])
        return (self.start if self._keep_items else self.stop, self.stop, self.mark)


class MemoryLog:
    """The same for a flow with no store, where nothing is ever committed."""

    def __init__(self, start: int, items: list[Any]) -> None:
        self.start = self.committed = self.committed_start = start
        self.items = items
        self.mark: Any = None

    def __len__(self) -> int:
        return len(self.items)

    @property
    def stop(self) -> int:
        return self.start + len(self.items)

    def extend(self, items: Sequence[Any]) -> None:
        self.items += items

    def trim(self, start: int) -> None:
        del self.items[: start - self.start]
        self.start = start

    def read(self, position: int, limit: int) -> list[Any]:
        return self.items[position - self.start : position - self.start + limit]
