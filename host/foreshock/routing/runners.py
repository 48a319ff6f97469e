"""Push batches of points through a router's generated code, in its real runtime."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import numpy as np

from foreshock.routing.answers import Answers
from foreshock.routing.interpreters import in_own_process
from foreshock_codegen.files.batch import Floats
from foreshock_codegen.native import load_library
from foreshock_codegen.zones import Router
from foreshock_codegen.zones.host import load_router

Runner = Callable[[Floats, Floats, Floats], Answers]
"""Takes checked latitudes and longitudes, and whole Unix seconds, which a model may ignore."""

_BOARD_DRIVER = """
size_t fs_route_points(const int32_t *, const int32_t *, const int64_t *, size_t, uint32_t *,
                       uint16_t *, size_t);
"""


def target_of(runtime: str) -> str:
    """A runtime is named after its target, except that one file serves both Pythons."""
    return "python" if runtime == "micropython" else runtime


def runner_for(router: Router, runtime: str) -> Runner:
    if runtime == "c":
        return _host(router)
    if runtime == "c-mcu":
        return _board(router)
    return in_own_process(router, runtime)


def _host(router: Router) -> Runner:
    loaded = load_router(router)
    ids = {label: index for index, label in enumerate(router.labels)}

    def run(lat: Floats, lon: Floats, time: Floats) -> Answers:
        sets, index = np.unique(loaded.route(lat, lon, time), return_inverse=True)
        return Answers([tuple(ids[label] for label in loaded.sets[each]) for each in sets], index)

    return run


def _board(router: Router) -> Runner:
    driver = (files(__package__) / "drivers" / "driver.c").read_text()
    library = load_library(router.files | {"driver.c": driver}, _BOARD_DRIVER)
    pointer: Any = library.ffi.from_buffer

    def run(lat: Floats, lon: Floats, time: Floats) -> Answers:
        given = [pointer("int32_t[]", np.rint(each * 1e7).astype(np.int32)) for each in (lat, lon)]
        given.append(pointer("int64_t[]", time.astype(np.int64)))
        counts, room = np.empty(len(lat), np.uint32), len(lat) + 1
        while True:
            ids = np.empty(room, np.uint16)
            found = pointer("uint32_t[]", counts), pointer("uint16_t[]", ids)
            total = library.lib.fs_route_points(*given, len(lat), *found, room)
            if total <= room:
                return Answers.from_runs(counts, ids[:total])
            room = total

    return run
