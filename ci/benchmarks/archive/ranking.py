"""How long an earthquake takes to re-rank a million items, beside a scan of the same file."""

import time
from collections.abc import Iterator

import numpy as np
import shapely

from ci.benchmarks import Figure
from foreshock.archive import factors
from foreshock.archive.impact import QuakeImpact
from foreshock.archive.index import Index
from foreshock.archive.items import Entry, Item
from foreshock.archive.ranking import TOP, rank
from foreshock.archive.summaries import summarise
from foreshock.quakes.model import Event

ITEMS = 1_000_000
_BATCH = 10_000
_MAG = 7.8
_TIME = 1.7e9
# A national archive, 6° by 8°: the worst case, as the earthquake reaches nearly every item.
_WEST, _SOUTH, _EAST, _NORTH = 33.0, 34.0, 41.0, 40.0
_EPICENTRES = {"amid them": (37.2, 37.0), "beyond their corner": (42.0, 44.0)}


def figures(count: int = ITEMS) -> Iterator[Figure]:
    with Index() as index:
        index.put(_entries(count))
        for where, (lat, lon) in _EPICENTRES.items():
            event = Event("bench", 1, _TIME, lat, lon, depth_km=10, mag=_MAG)
            start = time.perf_counter()
            ranking = rank(index, [event], _TIME)
            middle = time.perf_counter()
            scanned = _scan(index, event, count)
            end = time.perf_counter()
            np.testing.assert_allclose([each.score for each in ranking.items], scanned, rtol=1e-4)
            name = f"re-rank {count:,} items for an M{_MAG} {where} ({ranking.raised:,} raised)"
            yield Figure(name, middle - start, end - middle, "a plain scan", "s", "under 1")


def _scan(index: Index, event: Event, count: int) -> np.ndarray:
    """The top scores, from reading every row and scoring each footprint that is in reach."""
    impact, scores = QuakeImpact(event, _MAG), []
    for first in range(1, count + 1, _BATCH):
        items = list(index.items(list(range(first, first + _BATCH))).values())
        scenes = summarise(items)
        near = impact.may_reach(scenes)
        scenes, shapes = scenes[near], np.array([item.footprint for item in items], object)[near]
        usefulness = factors.timing(scenes, _TIME) * factors.cloud(scenes)
        hits = impact.exactly(scenes, shapes)
        scores.append(hits.impact * usefulness * factors.resolution(scenes))
    best = np.sort(np.concatenate(scores))[::-1][:TOP]
    return best[best > 0]


def _entries(count: int) -> Iterator[Entry]:
    """Tilted squares of 5 to 110 km, from ten years."""
    rng = np.random.default_rng(0)
    angles = np.radians([57, 147, 237, 327])
    corners = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    for first in range(0, count, _BATCH):
        size = min(_BATCH, count - first)
        centres = rng.uniform((_WEST, _SOUTH), (_EAST, _NORTH), (size, 2))
        radii, resolutions = rng.choice([(0.035, 0.5), (0.15, 3), (0.7, 10)], size).T
        shapes = shapely.polygons(centres[:, None] + radii[:, None, None] * corners)
        times = (_TIME - rng.uniform(-7, 3650, size) * 86_400).tolist()
        clouds = (100 * rng.beta(0.6, 1.4, size)).tolist()
        for at, resolution in enumerate(resolutions.tolist()):
            name, when = f"scene-{first + at:07}", times[at]
            item = Item(name, "bench", shapes[at], when, when, clouds[at], resolution, False)
            yield Entry(item, {"id": name}, "bench")
