"""The event loop of events.c, run one batch at a time."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from foreshock.queueing.model import Station
from foreshock_codegen.errors import ForeshockError
from foreshock_codegen.native import Library, load_library

Array = NDArray[np.float64]
_NO_MEMORY = "the simulation ran out of memory"


@cache
def _library() -> Library:
    folder = files("foreshock.queueing.simulation")
    sources = {name: (folder / name).read_text() for name in ("events.c", "events.h", "draw.h")}
    return load_library(sources, sources["events.h"], ["-lm"])


@dataclass(frozen=True)
class Batch:
    tallies: Array  # A row a station, as `fs_des_tally`, divided by the batch's length.
    bins: Array  # Jobs that left, by their time in the network.

    def join(self, other: "Batch") -> "Batch":
        return Batch((self.tallies + other.tallies) / 2, self.bins + other.bins)


class Engine:
    """Starts empty and in working order. Jobs sent to a station that is not given leave."""

    def __init__(self, stations: dict[str, Station], seed: int) -> None:
        ffi, lib = _library().ffi, _library().lib
        self.events = 0
        self._count = len(stations)
        self._unit = max(1 / each.service_rate for each in stations.values())
        rows, routes = _tables(stations, self._unit)
        self._tables = ffi.new("fs_des_station[]", rows), ffi.new("fs_des_route[]", routes)
        stream = int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])
        world = lib.fs_des_new(self._tables[0], self._count, self._tables[1], stream)
        if world == ffi.NULL:
            raise ForeshockError(_NO_MEMORY)
        self._world = ffi.gc(world, lib.fs_des_free)
        steps = 1 << lib.FS_DES_BIN_BITS
        octave, step = np.divmod(np.arange(lib.FS_DES_OCTAVES * steps + 1), steps)
        self.edges: Array = (
            self._unit * (1 + step / steps) * 2.0 ** (octave - lib.FS_DES_OCTAVES / 2)
        )

    def run(self, length: float) -> Batch:
        ffi, lib = _library().ffi, _library().lib
        tallies, bins = np.zeros((self._count, 4)), np.zeros(len(self.edges) - 1)
        span = length / self._unit
        sums = (
            ffi.from_buffer("fs_des_tally[]", tallies.data),
            ffi.from_buffer("double[]", bins.data),
        )
        if (events := lib.fs_des_run(self._world, span, *sums)) < 0:
            raise ForeshockError(_NO_MEMORY)
        self.events += events
        return Batch(tallies / [span, span, span, length], bins)


def _tables(
    stations: dict[str, Station], unit: float
) -> tuple[list[dict[str, float]], list[tuple[float, int]]]:
    index = {name: position for position, name in enumerate(stations)}
    rows: list[dict[str, float]] = []
    routes: list[tuple[float, int]] = []
    for station in stations.values():
        shares = {index[name]: share for name, share in station.next.items() if name in index}
        rows.append(
            {
                "arrival_rate": station.arrival_rate * unit,
                "service_mean": 1 / (station.service_rate * unit),
                "service_scv": station.service_scv,
                "failure_rate": station.failure_rate * unit,
                "repair_rate": (station.repair_rate or 0.0) * unit,
                "servers": min(station.servers, 2**31 - 1),
                "fails_idle": station.fails == "anytime",
                "first_route": len(routes),
                "routes": len(shares),
            }
        )
        routes += zip(accumulate(shares.values()), shares, strict=True)
    return rows, routes
