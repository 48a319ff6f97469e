"""The folder of pictures, with a database of what they show and what people ask for."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import shapely

from foreshock.archive.items import Key
from foreshock.archive.quicklooks.products import Product
from foreshock.database import Database, Schema
from foreshock.flow import packet_type
from foreshock.quakes.model import Event, Hazard
from foreshock_codegen.files.writing import replacing

_SCHEMA = Schema(
    "a list of quicklooks",
    b"FSql",
    [
        """
        CREATE TABLE looks (
            name TEXT PRIMARY KEY, product TEXT NOT NULL, title TEXT NOT NULL, cause TEXT,
            scenes TEXT NOT NULL, made REAL NOT NULL, custom INTEGER NOT NULL,
            fingerprint TEXT NOT NULL
        );
        CREATE TABLE subjects (id TEXT PRIMARY KEY, subject TEXT NOT NULL, time REAL NOT NULL);
        CREATE TABLE requests (
            product TEXT PRIMARY KEY, count INTEGER NOT NULL, last REAL NOT NULL
        );
        """
    ],
)


@dataclass(frozen=True)
class Subject:
    """What to draw."""

    cause: Event | Hazard | None
    keys: tuple[Key, ...]  # best first
    bbox: tuple[float, ...] | None = None
    ranked: bool = False  # whether the keys are the ranking's choice, and so will change


@packet_type(
    "archive.look",
    to_plain=lambda look: vars(look) | {"file": str(look.file), "product": look.product.name},
    from_plain=lambda plain: Look(
        **plain | {"file": Path(plain["file"]), "product": Product.named(plain["product"])}
    ),
)
@dataclass(frozen=True)
class Look:
    file: Path
    product: Product
    title: str
    cause: str | None  # the id of an event or a hazard
    scenes: tuple[Key, ...]
    made: float
    custom: bool  # made on request, not ahead
    fingerprint: str  # changes with anything that the picture shows


class Shelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._database = Database(folder / "quicklooks.sqlite", _SCHEMA)

    def close(self) -> None:
        self._database.close()

    def looks(self, name: str | None = None) -> list[Look]:
        """Newest first."""
        where, values = ("", ()) if name is None else ("WHERE name = ?", (name,))
        with self._database.read() as db:
            rows = db.execute(f"SELECT * FROM looks {where} ORDER BY made DESC, rowid", values)
            return [self._look(*row) for row in rows]

    def put(self, look: Look, content: bytes | None = None) -> None:
        if content is not None:
            with replacing(look.file) as draft:
                draft.write_bytes(content)
        row = (look.file.name, look.product.name, look.title, look.cause, json.dumps(look.scenes))
        with self._database.write() as db:
            db.execute(
                "REPLACE INTO looks VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (*row, look.made, look.custom, look.fingerprint),
            )

    def remove(self, look: Look) -> None:
        look.file.unlink(missing_ok=True)
        with self._database.write() as db:
            db.execute("DELETE FROM looks WHERE name = ?", (look.file.name,))

    def remember(self, cause: Event | Hazard, keys: tuple[Key, ...], now: float) -> None:
        text = json.dumps({"cause": plain_cause(cause), "keys": keys})
        with self._database.write() as db:
            db.execute("REPLACE INTO subjects VALUES (?, ?, ?)", (cause.id, text, now))

    def subject(self, cause_id: str) -> Subject | None:
        with self._database.read() as db:
            row = db.execute("SELECT subject FROM subjects WHERE id = ?", (cause_id,)).fetchone()
        if row is None:
            return None
        stored = json.loads(row[0])
        return Subject(_cause(stored["cause"]), tuple(map(tuple, stored["keys"])), ranked=True)

    def count_request(self, product: Product, now: float) -> None:
        with self._database.write() as db:
            db.execute(
                "INSERT INTO requests VALUES (?, 1, ?)"
                " ON CONFLICT DO UPDATE SET count = count + 1, last = excluded.last",
                (product.name, now),
            )

    def favourites(self, min_requests: int, limit: int) -> list[Product]:
        """Those asked for most lately, so that old habits make room."""
        with self._database.read() as db:
            query = "SELECT product FROM requests WHERE count >= ? ORDER BY last DESC LIMIT ?"
            return [Product.named(name) for (name,) in db.execute(query, (min_requests, limit))]

    def prune(self, before: float) -> None:
        for look in self.looks():
            if look.made < before:
                self.remove(look)
        with self._database.write() as db:
            db.execute("DELETE FROM subjects WHERE time < ?", (before,))
            db.execute("DELETE FROM requests WHERE last < ?", (before,))

    def _look(self, *row: Any) -> Look:
        name, product, title, cause, scenes, made, custom, fingerprint = row
        keys = tuple(map(tuple, json.loads(scenes)))
        file = self.folder / name
        return Look(
            file, Product.named(product), title, cause, keys, made, bool(custom), fingerprint
        )


def plain_cause(cause: Event | Hazard) -> dict[str, Any]:
    """As JSON, less what no picture shows, so that such revisions cause no redrawing."""
    if isinstance(cause, Hazard):
        return asdict(replace(cause, severity=1, until=None)) | {"area": cause.area.wkb_hex}
    shown = ("id", "time", "lat", "lon", "depth_km", "mag", "uncertainty_km", "kind", "place")
    return {name: getattr(cause, name) for name in shown}


def _cause(plain: dict[str, Any]) -> Event | Hazard:
    if "area" in plain:
        return Hazard(**plain | {"area": shapely.from_wkb(plain["area"])})
    return Event(revision=1, **plain)
