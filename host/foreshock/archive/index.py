"""STAC Items in SQLite, with a spatial index."""

import json
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

from shapely.geometry.base import BaseGeometry

from foreshock.archive import summaries, tables
from foreshock.archive.crawl import Crawl
from foreshock.archive.footprint import from_bbox
from foreshock.archive.items import Entry, Item, Key
from foreshock.archive.remote import Scope
from foreshock.archive.search import Interval, Page, Query, find
from foreshock.database import Database
from foreshock_codegen.errors import InputError

_BATCH_ITEMS = 2000  # in one transaction


@dataclass(frozen=True)
class Added:
    new: int = 0
    changed: int = 0
    unchanged: int = 0
    skipped: int = 0  # bad items, and links that could not be followed
    removed: int = 0


@dataclass(frozen=True)
class Collection:
    id: str
    count: int
    bbox: tuple[float, float, float, float] | None
    start: float | None
    end: float | None


class Index:
    """A context manager that threads and processes can share. Without a path it is temporary."""

    def __init__(self, path: str | PathLike[str] | None = None) -> None:
        scratch = None if path else Path(tempfile.mkdtemp(prefix="foreshock-index-"))
        file = scratch / "archive.sqlite" if scratch else Path(path or "")
        self.database = Database(file, tables.SCHEMA)
        self._release = weakref.finalize(self, _release, self.database, scratch)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._release()

    def __len__(self) -> int:
        with self.database.read() as connection:
            return int(connection.execute("SELECT count(*) FROM items").fetchone()[0])

    def holds_more_than(self, count: int) -> bool:
        """Unlike `len`, it is quick however large the index."""
        with self.database.read() as connection:
            return bool(connection.execute("SELECT 1 FROM items LIMIT ?, 1", [count]).fetchone())

    def add(
        self, source: str | PathLike[str], scope: Scope | None = None, *, prune: bool = False
    ) -> Added:
        """Index a file, a folder, a static catalogue or a STAC API.

        `prune` drops what came from this source and was not found now, unless anything was skipped.
        """
        crawl = Crawl(source, scope or Scope())
        added = replace(self.put(crawl.entries()), skipped=crawl.skipped)
        if prune and not crawl.skipped:
            return replace(added, removed=self._keep_only(crawl.root, crawl.keys))
        return added

    def put(self, entries: Iterable[Entry]) -> Added:
        """Of those that share a key, the last is kept."""
        new = changed = total = 0
        for batch in _batches(entries):
            with self.database.write() as connection:
                counts = tables.store(connection, batch)
            new, changed, total = new + counts[0], changed + counts[1], total + len(batch)
        return Added(new, changed, total - new - changed)

    def get(self, key: Key) -> Entry | None:
        found = self.search(collections=[key[0]], ids=[key[1]]).entries
        return found[0] if found else None

    def search(
        self,
        *,
        bbox: Sequence[float] | None = None,
        intersects: BaseGeometry | None = None,
        datetime: Interval | None = None,
        ids: Sequence[str] | None = None,
        collections: Sequence[str] | None = None,
        limit: int = 100,
        token: str | None = None,
    ) -> Page:
        """Raises ValueError with the reason for a bad argument."""
        if bbox is not None and intersects is not None:
            raise ValueError("give bbox or intersects, not both")
        area = intersects if bbox is None else from_bbox(bbox)
        query = Query(area, datetime or (None, None), ids, collections)
        with self.database.read() as connection:
            return find(connection, query, limit, token)

    def collections(self) -> list[Collection]:
        with self.database.read() as connection:
            rows = connection.execute(
                "SELECT collection, count(*), min(west), min(south), max(east), max(north),"
                " min(start), max(end) FROM items LEFT JOIN extents USING (number) GROUP BY 1"
            ).fetchall()
        return [
            Collection(name, count, None if box[0] is None else tuple(box), start, end)
            for name, count, *box, start, end in rows
        ]

    def roots(self) -> list[str]:
        with self.database.read() as connection:
            return [root for (root,) in connection.execute("SELECT root FROM roots ORDER BY 1")]

    def summaries(self) -> summaries.Summaries:
        """Of every item, at its number."""
        with self.database.read() as connection:
            return summaries.read(connection)

    def numbers(self, keys: Iterable[Key]) -> dict[Key, int]:
        """Those that are not in the index are left out."""
        select = "SELECT number FROM items WHERE collection = ? AND id = ?"
        with self.database.read() as connection:
            return {key: number for key in keys for (number,) in connection.execute(select, key)}

    def items(self, numbers: Sequence[int]) -> dict[int, Item]:
        select = f"SELECT number, {tables.ITEM_COLUMNS} FROM items WHERE number {tables.AMONG}"
        with self.database.read() as connection:
            rows = connection.execute(select, [json.dumps(numbers)])
            return {row[0]: tables.item_of(row[1:]) for row in rows}

    def keys(self) -> list[Key]:
        """By id, then by collection."""
        with self.database.read() as connection:
            return connection.execute("SELECT collection, id FROM items ORDER BY 2, 1").fetchall()

    def _keep_only(self, root: str, keys: set[Key]) -> int:
        select = "SELECT number, collection, id FROM items WHERE root = ?"
        with self.database.write() as connection:
            gone = [row[0] for row in connection.execute(select, [root]) if row[1:] not in keys]
            tables.remove(connection, gone)
        return len(gone)


def _batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """What came before a source failed is handed on too."""
    batch: dict[Key, Entry] = {}
    try:
        for entry in entries:
            batch[entry.item.key] = entry
            if len(batch) == _BATCH_ITEMS:
                yield list(batch.values())
                batch = {}
    except InputError:
        yield list(batch.values())
        raise
    yield list(batch.values())


def _release(database: Database, scratch: Path | None) -> None:
    database.close()
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)
