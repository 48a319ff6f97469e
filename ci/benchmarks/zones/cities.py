"""Three cities: a million points round each, shuffled, against five geodesic discs."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ci.benchmarks import Figure
from ci.benchmarks.zones.timing import check_agreement, load_peer, ns_a_point, table_mb
from foreshock_codegen.zones import (
    KM,
    DistanceFrom,
    Many,
    Model,
    Point,
    Result,
    compile_router,
    evaluate,
)
from foreshock_codegen.zones.host import HostRouter, load_router
from foreshock_codegen.zones.plane import WGS84

MOSCOW = Point(55.755841, 37.617563)
SAINT_PETERSBURG = Point(59.939090, 30.315831)
NOVOSIBIRSK = Point(55.030194, 82.920447)
PASHINO = Point(55.177972, 82.973500)
_POINTS_A_CITY = 1_000_000
_INTERPRETED_POINTS = 10_000
_PEER = "C with Vincenty per predicate"
_DECLARATIONS = """
void route_with_vincenty(const double *, const double *, size_t, int32_t *);
void route_nowhere(const double *, const double *, size_t, int32_t *);
"""


def three_cities() -> Model:
    def city(name: str) -> Result:
        return Result(f"city.russia.{name}")

    pashino = DistanceFrom(PASHINO).lower_than(3.6 * KM, city("novosibirsk.pashino"))
    novosibirsk = Many().branch(city("novosibirsk")).branch(pashino)
    moscow = DistanceFrom(MOSCOW).lower_than(30 * KM, city("moscow"))
    return (
        Many()
        .branch(moscow.lower_than(200 * KM, city("moscow-with-suburbs")))
        .branch(DistanceFrom(SAINT_PETERSBURG).lower_than(30 * KM, city("saint-petersburg")))
        .branch(DistanceFrom(NOVOSIBIRSK).lower_than(30 * KM, novosibirsk))
    )


def figures() -> Iterator[Figure]:
    lats, lons = _points()
    model = three_cities()
    compiled = compile_router(model, "c")
    router = load_router(compiled)
    # Like the peer, it writes into memory that is already there.
    ids = np.empty(len(lats), np.int32)
    ours, _ = ns_a_point(partial(router.route, lats, lons, out=ids), len(lats), repeats=15)

    peer = load_peer("vincenty.c", _DECLARATIONS)
    masks = np.empty(len(lats), np.int32)
    inputs = [peer.ffi.from_buffer("double[]", each.data) for each in (lats, lons)]
    arguments = (*inputs, len(lats), peer.ffi.from_buffer("int32_t[]", masks.data))
    no_op, _ = ns_a_point(partial(peer.lib.route_nowhere, *arguments), len(lats), repeats=15)
    vincenty, _ = ns_a_point(partial(peer.lib.route_with_vincenty, *arguments), len(lats), 2)
    mask_of_set = [sum(1 << router.labels.index(label) for label in each) for each in router.sets]
    check_agreement(_PEER, np.array(mask_of_set)[ids], masks)

    few = np.column_stack([lats, lons])[:_INTERPRETED_POINTS].tolist()
    interpreted, answers = ns_a_point(lambda: [evaluate(model, *each) for each in few], len(few), 2)
    interpreted_ids = [router.sets.index(tuple(labels)) for labels in answers]
    check_agreement("the interpreter", ids[: len(few)], interpreted_ids)

    scalar = HostRouter(compiled, ["-DFS_ZONES_PORTABLE"])
    portable, same = ns_a_point(partial(scalar.route, lats, lons, out=masks), len(lats), repeats=5)
    check_agreement("the portable build", ids, same)

    yield Figure("three cities, no-op", no_op, None, None, "ns a point")
    yield Figure("three cities, interpreted", interpreted, None, None, "ns a point")
    yield Figure("three cities, compiled without vectors", portable, None, None, "ns a point")
    yield Figure("three cities, compiled", ours, vincenty, _PEER, "ns a point")
    yield Figure("three cities, speed-up", vincenty / ours, None, None, "times", "200 or more")
    yield Figure("three cities, tables", table_mb(compiled), None, None, "MB")


def _points() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    random = np.random.default_rng(1)
    discs = [(MOSCOW, 205 * KM), (SAINT_PETERSBURG, 35 * KM), (NOVOSIBIRSK, 35 * KM)]
    each = np.repeat([(centre.lon, centre.lat, r) for centre, r in discs], _POINTS_A_CITY, axis=0)
    lons, lats, radii = random.permutation(each).T
    azimuths = random.uniform(0, 360, len(lons))
    lons, lats, _ = WGS84.fwd(lons, lats, azimuths, radii * np.sqrt(random.random(len(lons))))
    return lats, lons
