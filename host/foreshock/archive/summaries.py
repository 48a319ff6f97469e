"""The few numbers of each item that ranking needs, packed so that a million load at once.

An item's summary lies at its number in the index. SQLite's rows would take seconds to fetch.
"""

import sqlite3
from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from foreshock.archive.items import Item

Summaries = NDArray[np.void]

BOUNDS = ("west", "south", "east", "north")
_SINGLES = (*BOUNDS, "lon", "lat", "cloud_percent", "resolution_m")
# Part of the index's format. What is unknown is NaN, as is all of an unused place.
_LAYOUT = np.dtype([*((name, "<f4") for name in _SINGLES), ("start", "<f8"), ("end", "<f8")])
_PAGE_ITEMS = 1024


def summarise(items: Sequence[Item]) -> Summaries:
    """`lon` and `lat` are a point in the middle of the footprint. Radar sees no cloud."""
    summaries = blank(len(items))
    footprints = np.array([item.footprint for item in items], object)
    for name, column in zip(BOUNDS, shapely.bounds(footprints).T, strict=True):
        summaries[name] = column
    middles = shapely.point_on_surface(footprints)
    summaries["lon"], summaries["lat"] = shapely.bounds(middles).T[:2]
    summaries["cloud_percent"] = [0 if item.is_radar else item.cloud_percent for item in items]
    for name in ("resolution_m", "start", "end"):
        summaries[name] = [getattr(item, name) for item in items]
    return summaries


def blank(count: int) -> Summaries:
    return np.full(count, np.nan, _LAYOUT)


def write(connection: sqlite3.Connection, numbers: Sequence[int], summaries: Summaries) -> None:
    pages, places = np.divmod(np.array(numbers, int), _PAGE_ITEMS)
    for page in np.unique(pages).tolist():
        row = connection.execute("SELECT packed FROM summaries WHERE page = ?", [page]).fetchone()
        packed = np.frombuffer(row[0], _LAYOUT).copy() if row else blank(_PAGE_ITEMS)
        packed[places[pages == page]] = summaries[pages == page]
        connection.execute("REPLACE INTO summaries VALUES (?, ?)", [page, packed.tobytes()])


def read(connection: sqlite3.Connection) -> Summaries:
    """Numbers are given out in order, so no page is missing."""
    packed = bytearray()
    for (page,) in connection.execute("SELECT packed FROM summaries ORDER BY page"):
        packed += page
    return np.frombuffer(packed, _LAYOUT)
