"""STAC's item search, over the index's tables."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

from foreshock.archive.items import Entry
from foreshock.archive.tables import AMONG, ENTRIES, ENTRY_COLUMNS, entry_of

Interval = tuple[float | None, float | None]  # seconds since 1970; None is an open end

_IN_BOX = "SELECT number FROM extents WHERE east >= ? AND north >= ? AND west <= ? AND south <= ?"
_MOST_BOXES = 16


@dataclass(frozen=True)
class Page:
    entries: tuple[Entry, ...]
    token: str | None  # for the next page; None on the last


@dataclass(frozen=True)
class Query:
    area: BaseGeometry | None
    interval: Interval
    ids: Sequence[str] | None
    collections: Sequence[str] | None


def find(connection: sqlite3.Connection, query: Query, limit: int, token: str | None) -> Page:
    """In the order of indexing, so that paging neither repeats nor misses as the index grows."""
    if limit < 1:
        raise ValueError("the limit must be 1 or more")
    if token is not None and not re.fullmatch("[0-9]{1,18}", token):
        raise ValueError("the token is not one that a search gave")
    clauses, values = zip(("number > ?", [int(token or 0)]), *_conditions(query), strict=True)
    select = f"SELECT number, footprint FROM items WHERE {' AND '.join(clauses)} ORDER BY number"
    area = query.area
    with closing(connection.execute(select, [v for each in values for v in each])) as rows:
        hits = (n for n, wkb in rows if area is None or area.intersects(shapely.from_wkb(wkb)))
        numbers = list(islice(hits, limit + 1))
    found = connection.execute(
        f"SELECT {ENTRY_COLUMNS} FROM {ENTRIES} WHERE number {AMONG} ORDER BY number",
        [json.dumps(numbers[:limit])],
    )
    return Page(tuple(map(entry_of, found)), str(numbers[-2]) if len(numbers) > limit else None)


def _conditions(query: Query) -> Iterator[tuple[str, list[Any]]]:
    if query.area is not None:
        parts = shapely.get_parts(query.area)
        boxes = shapely.bounds(parts if 0 < len(parts) <= _MOST_BOXES else [query.area])
        yield f"number IN ({' UNION '.join([_IN_BOX] * len(boxes))})", boxes.ravel().tolist()
    start, end = query.interval
    if start is not None:
        yield "end >= ?", [start]
    if end is not None:
        yield "start <= ?", [end]
    if query.ids:
        yield f"id {AMONG}", [json.dumps(list(query.ids))]
    if query.collections:
        # With a place or ids, the plus keeps SQLite from walking the whole collection.
        column = "+collection" if query.area is not None or query.ids else "collection"
        yield f"{column} {AMONG}", [json.dumps(list(query.collections))]
