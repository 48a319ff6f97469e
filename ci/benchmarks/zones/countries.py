"""Natural Earth's countries: a million points, uniform by area or on land."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import shapely

from ci.benchmarks import DATA, Figure
from ci.benchmarks.zones.polygon_peers import Floats, Shapes, TgGrid, sweep
from ci.benchmarks.zones.timing import check_agreement, ns_a_point, table_mb
from foreshock_codegen.zones import Model, compile_router
from foreshock_codegen.zones.exact.leaves import leaves_of
from foreshock_codegen.zones.host import HostRouter, load_router
from foreshock_codegen.zones.normal import Area, normalise
from foreshock_codegen.zones.readers import load_model

_POINTS = 1_000_000


def figures() -> Iterator[Figure]:
    for scale in ("110m", "50m"):
        yield from _figures(f"countries {scale}", DATA / f"zones/ne_{scale}_countries.geojson")


def _figures(name: str, path: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, FORESHOCK_CACHE=cache):
        began = _cpu_s()
        model = load_model(path, "NAME")
        compiled = compile_router(model, "c")
        generated = _cpu_s()
        router = load_router(compiled)
        built = _cpu_s()
    yield Figure(f"{name}, file to C", generated - began, None, None, "CPU s")
    yield Figure(f"{name}, file to loaded library", built - began, None, None, "CPU s", "under 20")
    yield Figure(f"{name}, tables", table_mb(compiled), None, None, "MB", "at most 8")

    polygons, labels = _polygons(model)
    # The peers give a polygon's number, or -1.
    expected = np.array([*(router.sets.index((label,)) for label in labels), 0])
    tg = TgGrid(polygons)
    for where, (lats, lons) in _workloads(router):
        ours, ids = ns_a_point(partial(router.route, lats, lons), _POINTS, repeats=25)
        peers = {
            "tg in C with a box grid": partial(tg.route, lats, lons),
            "prepared shapely with a box sweep": partial(sweep, polygons, lats, lons),
        }
        best = np.inf
        for peer, run in peers.items():
            theirs, found = ns_a_point(run, _POINTS, repeats=5)
            check_agreement(peer, ids, expected[found])
            best = min(best, theirs)
            yield Figure(f"{name}, {where}", ours, theirs, peer, "ns a point")
        yield Figure(f"{name}, {where}, speed-up", best / ours, None, None, "times", "8 or more")


def _polygons(model: Model) -> tuple[Shapes, list[str]]:
    """Each part on its own, which gives the peers the tightest boxes, and the largest first."""
    normal = normalise(model)
    areas = [
        (normal.labels[term.label], leaf.shape)
        for term in normal.terms
        for leaf in leaves_of(term.where)
        if isinstance(leaf, Area)
    ]
    polygons, owners = shapely.get_parts([shape for _, shape in areas], return_index=True)
    order = np.argsort(-shapely.area(polygons), kind="stable")
    shapely.prepare(polygons)
    return polygons[order], [areas[n][0] for n in owners[order]]


def _workloads(router: HostRouter) -> Iterator[tuple[str, tuple[Floats, Floats]]]:
    random = np.random.default_rng(1)
    lats = np.degrees(np.arcsin(random.uniform(-1, 1, 4 * _POINTS)))
    lons = random.uniform(-180, 180, 4 * _POINTS)
    yield "uniform", (lats[:_POINTS], lons[:_POINTS])
    land = np.flatnonzero(router.route(lats, lons))[:_POINTS]
    assert len(land) == _POINTS
    yield "on land", (lats[land], lons[land])


def _cpu_s() -> float:
    """Of this process and the compilers that it has run."""
    return sum(os.times()[:4])
