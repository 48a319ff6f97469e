"""The event store's SQL: listings, the names that they go by, and each revision of each event."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec

from foreshock.database import Schema
from foreshock.quakes.events.identity import REACH_S, Listing
from foreshock.quakes.model import Event

SCHEMA = Schema(
    "an event store",
    b"FSev",
    [
        """
        CREATE TABLE listings (
            serial INTEGER PRIMARY KEY, source TEXT NOT NULL, id TEXT NOT NULL,
            label TEXT NOT NULL UNIQUE, event TEXT, time REAL, heard INTEGER NOT NULL,
            received REAL NOT NULL, body BLOB NOT NULL, UNIQUE (source, id));
        CREATE INDEX listings_by_time ON listings (time);
        CREATE INDEX listings_by_event ON listings (event);
        CREATE INDEX listings_by_heard ON listings (heard);
        CREATE TABLE names (
            name TEXT, listing INTEGER REFERENCES listings ON DELETE CASCADE,
            PRIMARY KEY (name, listing)) WITHOUT ROWID;
        CREATE INDEX names_by_listing ON names (listing);
        CREATE TABLE events (
            id TEXT PRIMARY KEY, time REAL NOT NULL, mag REAL, retracted INTEGER NOT NULL,
            change INTEGER NOT NULL, changed REAL NOT NULL, body BLOB NOT NULL);
        CREATE INDEX events_by_time ON events (time);
        CREATE INDEX events_by_change ON events (change);
        CREATE TABLE revisions (
            change INTEGER PRIMARY KEY AUTOINCREMENT, event TEXT NOT NULL, body BLOB NOT NULL);
        CREATE INDEX revisions_by_event ON revisions (event);
        """
    ],
)

_encode = msgspec.msgpack.Encoder(enc_hook=lambda scalar: scalar.item()).encode  # NumPy's
_decode_event = msgspec.msgpack.Decoder(Event).decode
_decode_listing = msgspec.msgpack.Decoder(tuple[Event, frozenset[str]]).decode


def storable(report: Event) -> Event:
    """As it would be read back. Raises ValueError for one that could not be."""
    try:
        report = _decode_event(_encode(report))
    except (msgspec.MsgspecError, AttributeError, OverflowError) as error:
        raise ValueError(f"a field is of the wrong type: {error}") from error
    if not (report.retracted or (report.located and abs(report.lat) <= 90)):
        raise ValueError("it has no time or no position")
    return report


@dataclass(frozen=True)
class Tables:
    """Within one transaction. Conditions are constants: values go in as parameters."""

    db: sqlite3.Connection

    def listings(self, condition: str, *values: Any) -> list[Listing]:
        query = f"SELECT serial, label, event, heard, body FROM listings WHERE {condition}"
        return [
            Listing(report, serial, label, event, heard, apart)
            for serial, label, event, heard, body in self.db.execute(query, values)
            for report, apart in [_decode_listing(body)]
        ]

    def named(self, name: str) -> list[Listing]:
        return self.listings("serial IN (SELECT listing FROM names WHERE name = ?)", name)

    def around(self, listing: Listing) -> list[Listing]:
        """Whole events: all that the listing could join or leave."""
        time = listing.report.time
        waiting = [*self.listings("serial = ?", listing.serial)]
        waiting += self.listings("time BETWEEN ? AND ?", time - REACH_S, time + REACH_S)
        found: dict[int, Listing] = {}
        while waiting:
            each = waiting.pop()
            if found.setdefault(each.serial, each) is each:
                waiting += self.listings(
                    "serial != ?1 AND (event = ?2 OR serial IN (SELECT listing FROM names"
                    " WHERE name IN (SELECT name FROM names WHERE listing = ?1)))",
                    each.serial,
                    each.event,
                )
        return [found[serial] for serial in sorted(found)]

    def new_listing(self, report: Event) -> Listing:
        """Not yet stored."""
        label = report.id
        while self.listings("label = ?", label):
            label = f"{report.source}:{label}"
        return Listing(report, self.next("serial"), label, None, 0, frozenset())

    def next(self, column: str) -> int:
        return int(self.db.execute(f"SELECT max({column}) FROM listings").fetchone()[0] or 0) + 1

    def put_listing(self, listing: Listing, now: float) -> None:
        report, serial = listing.report, listing.serial
        row = (serial, report.source, report.id, listing.label, listing.event, report.time)
        self.db.execute(
            "REPLACE INTO listings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*row, listing.heard, now, _encode((report, listing.apart))),
        )
        self.db.executemany(
            "REPLACE INTO names VALUES (?, ?)", [(name, serial) for name in listing.names]
        )

    def move(self, listings: Iterable[Listing], event: str) -> None:
        moved = [(event, each.serial) for each in listings if each.event != event]
        self.db.executemany("UPDATE listings SET event = ? WHERE serial = ?", moved)

    def events(self, condition: str, *values: Any, table: str = "events") -> list[Event]:
        rows = self.db.execute(f"SELECT body FROM {table} WHERE {condition}", values)
        return [_decode_event(body) for (body,) in rows]

    def event(self, name: str | None) -> Event | None:
        return next(iter(self.events("id = ?", name)), None)

    def put_event(self, event: Event, now: float) -> None:
        body = _encode(event)
        added = self.db.execute("INSERT INTO revisions VALUES (NULL, ?, ?)", (event.id, body))
        self.db.execute(
            "REPLACE INTO events VALUES (?, ?, ?, ?, ?, ?, ?)",
            (event.id, event.time, event.mag, event.retracted, added.lastrowid, now, body),
        )

    def last_change(self) -> int:
        row = self.db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'revisions'").fetchone()
        return int(row[0]) if row else 0

    def prune(self, before: float) -> int:
        gone = self.db.execute("DELETE FROM events WHERE max(time, changed) < ?", (before,))
        self.db.execute("DELETE FROM revisions WHERE event NOT IN (SELECT id FROM events)")
        self.db.execute(
            "DELETE FROM listings WHERE event NOT IN (SELECT id FROM events)"
            " AND (received < ? OR time IS NOT NULL)",
            (before,),
        )
        return gone.rowcount
