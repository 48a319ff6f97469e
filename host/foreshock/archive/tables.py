"""How items lie in the index's SQLite file."""

import json
import sqlite3
import zlib
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import shapely

from foreshock.archive import summaries
from foreshock.archive.items import Entry, Item
from foreshock.database import Schema

SCHEMA = Schema(
    "an archive index",
    b"FSix",
    [
        """
        CREATE TABLE items (
            number INTEGER PRIMARY KEY, id TEXT NOT NULL, collection TEXT NOT NULL,
            footprint BLOB, start REAL, end REAL, cloud_percent REAL, resolution_m REAL,
            is_radar INTEGER NOT NULL, root TEXT NOT NULL REFERENCES roots, UNIQUE (id, collection)
        );
        CREATE INDEX items_by_collection ON items (collection);
        CREATE TABLE documents (number INTEGER PRIMARY KEY, deflated BLOB NOT NULL);
        CREATE VIRTUAL TABLE extents USING rtree (number, west, east, south, north);
        CREATE TABLE summaries (page INTEGER PRIMARY KEY, packed BLOB NOT NULL);
        CREATE TABLE roots (root TEXT PRIMARY KEY);
        CREATE TABLE latest (only INTEGER PRIMARY KEY CHECK (only = 1), ranking BLOB NOT NULL);
        """
    ],
)
ITEM_COLUMNS = "id, collection, footprint, start, end, cloud_percent, resolution_m, is_radar"
ENTRY_COLUMNS = f"{ITEM_COLUMNS}, root, deflated"
ENTRIES = "items JOIN documents USING (number)"
AMONG = "IN (SELECT value FROM json_each(?))"  # takes a JSON list, of any length


def item_of(row: Sequence[Any]) -> Item:
    name, collection, footprint, start, end, cloud, resolution, is_radar = row
    shape = shapely.from_wkb(footprint)
    return Item(name, collection, shape, start, end, cloud, resolution, bool(is_radar))


def entry_of(row: Sequence[Any]) -> Entry:
    *item, root, deflated = row
    return Entry(item_of(item), json.loads(zlib.decompress(deflated)), root)


def store(connection: sqlite3.Connection, entries: Sequence[Entry]) -> tuple[int, int]:
    """How many were new, and how many had changed. Their keys must differ."""
    roots = {(entry.root,) for entry in entries}
    connection.executemany("INSERT OR IGNORE INTO roots VALUES (?)", roots)
    written: dict[int, Item] = {}
    new = 0
    for entry in entries:
        document = msgspec.json.encode(entry.stac)
        number, root, deflated = connection.execute(
            f"SELECT number, root, deflated FROM {ENTRIES} WHERE collection = ? AND id = ?",
            entry.item.key,
        ).fetchone() or (None, None, None)
        if deflated is None or root != entry.root or zlib.decompress(deflated) != document:
            new += number is None
            written[_write_rows(connection, number, entry, document)] = entry.item
    if written:
        _write_extents(connection, list(written), list(written.values()))
    return new, len(written) - new


def remove(connection: sqlite3.Connection, numbers: Sequence[int]) -> None:
    for table in ("items", "documents", "extents"):
        connection.execute(f"DELETE FROM {table} WHERE number {AMONG}", [json.dumps(numbers)])
    summaries.write(connection, numbers, summaries.blank(len(numbers)))


def _write_rows(
    connection: sqlite3.Connection, number: int | None, entry: Entry, document: bytes
) -> int:
    item = entry.item
    where = (item.id, item.collection, shapely.to_wkb(item.footprint), item.start, item.end)
    quality = (item.cloud_percent, item.resolution_m, item.is_radar)
    written = connection.execute(
        "REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (number, *where, *quality, entry.root),
    ).lastrowid
    assert written is not None
    connection.execute("REPLACE INTO documents VALUES (?, ?)", (written, zlib.compress(document)))
    return written


def _write_extents(connection: sqlite3.Connection, numbers: list[int], items: list[Item]) -> None:
    summaries.write(connection, numbers, summaries.summarise(items))
    bounds = shapely.bounds(np.array([item.footprint for item in items], object)).tolist()
    for number, item, (west, south, east, north) in zip(numbers, items, bounds, strict=True):
        if item.footprint is None:
            connection.execute("DELETE FROM extents WHERE number = ?", [number])
        else:
            extent = (number, west, east, south, north)
            connection.execute("REPLACE INTO extents VALUES (?, ?, ?, ?, ?)", extent)
