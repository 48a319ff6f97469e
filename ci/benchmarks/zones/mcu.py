"""The router for boards on a Cortex-M0+: bytes, and instructions a point counted in Renode."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely

from ci.benchmarks import DATA, Figure
from ci.benchmarks._instructions import count_instructions
from ci.benchmarks.zones import cities
from foreshock_codegen.zones import KM, Model, Point, Router, compile_router, load_model
from foreshock_codegen.zones.normal import bracket, normalise
from foreshock_codegen.zones.plane import WGS84, Floats

Points = tuple[Floats, Floats]

_DRIVER = """\
#include "bench.h"
#include "zones.h"

static const int32_t points[][2] = {%(points)s};

/* For each point, writes the number of labels, then their ids. */
void fs_bench(uint8_t *output) {
    uint16_t *answer = (uint16_t *)(void *)output;
    for (size_t i = 0; i < sizeof points / sizeof *points; i++, answer += 1 + %(room)d) {
        fs_bench_start();
        const size_t count =
            fs_zones_route(fs_zones_table, points[i][0], points[i][1], answer + 1, %(room)d);
        fs_bench_stop();
        answer[0] = (uint16_t)count;
    }
}
"""
_ROOM = 8
_POINTS = 12_000


@dataclass(frozen=True)
class BoardRun:
    answers: list[list[int]]
    instructions: list[int]
    """For each point: the call, with the loading of its arguments."""
    size: int
    """Of the table, and of the code that routes a point."""


def figures() -> Iterator[Figure]:
    random = np.random.default_rng(1)
    discs = [(cities.MOSCOW, 205), (cities.SAINT_PETERSBURG, 35), (cities.NOVOSIBIRSK, 35)]
    lats, lons = np.hstack([_in_disc(random, centre, radius * KM) for centre, radius in discs])
    workloads = {"round the cities": (lats, lons)}
    yield from _figures("three cities at 1%", cities.three_cities(), 0.01, workloads, 4, 200)

    model = load_model(DATA / "zones/ne_110m_countries.geojson", "NAME")
    lats = np.degrees(np.arcsin(random.uniform(-1, 1, 4 * _POINTS)))
    lons = random.uniform(-180, 180, 4 * _POINTS)
    land = np.flatnonzero(shapely.intersects_xy(shapely.union_all(_shapes(model)), lons, lats))
    workloads = {
        "uniform": (lats[:_POINTS], lons[:_POINTS]),
        "on land": (lats[land[:_POINTS]], lons[land[:_POINTS]]),
    }
    yield from _figures("countries at 10%", model, 0.1, workloads, 64, 1000)


def _figures(
    name: str, model: Model, budget: float, workloads: dict[str, Points], kb: int, limit: int
) -> Iterator[Figure]:
    router = compile_router(model, "c-mcu", budget)
    name = f"Cortex-M0+, {name}"
    # The slowest points are near boundaries, where random ones seldom fall.
    lons, lats = shapely.get_coordinates(_shapes(model)).T
    for where, points in {**workloads, "on every vertex": (lats, lons)}.items():
        run = route_on_board(router, *points)
        for kind, count in (("mean", np.mean(run.instructions)), ("worst", max(run.instructions))):
            title = f"{name}, {where}, {kind}"
            yield Figure(title, float(count), None, None, "instructions", f"at most {limit}")
    yield Figure(f"{name}, code and table", run.size, None, None, "B", f"at most {kb * 1024}")
    excess = 100 * max(router.excess.values())
    yield Figure(f"{name}, largest excess", excess, None, None, "%", f"at most {100 * budget:g}")


def _shapes(model: Model) -> list[shapely.Geometry]:
    return [bracket(term.where, 1e-6).outer for term in normalise(model).terms]


def _in_disc(random: np.random.Generator, centre: Point, radius_m: float) -> Points:
    ones = np.ones(_POINTS // 3)
    azimuths, metres = random.uniform(0, 360 * ones), radius_m * np.sqrt(random.uniform(0, ones))
    lons, lats, _ = WGS84.fwd(centre.lon * ones, centre.lat * ones, azimuths, metres)
    return lats, lons


def route_on_board(router: Router, lats: Floats, lons: Floats) -> BoardRun:
    units = np.rint(np.column_stack([lats, lons]) * 1e7).astype(int).tolist()
    points = ",\n".join(f"{{{lat}, {lon}}}" for lat, lon in units)
    sources = {**router.files, "driver.c": _DRIVER % {"points": points, "room": _ROOM}}
    run = count_instructions(sources, "cortex-m0plus", 2 * (1 + _ROOM) * len(units))
    rows = np.frombuffer(run.output, "<u2").reshape(len(units), -1).tolist()
    size = sum(size for name, size in run.sizes.items() if name not in ("points", "fs_bench"))
    return BoardRun([row[1 : 1 + row[0]] for row in rows], run.instructions, size)
