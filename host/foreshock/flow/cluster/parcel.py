"""Calls that travel to a worker, together with the plug-in files that give them meaning."""

import logging
import pickle
import sys
import threading
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from foreshock.flow.block import Block
from foreshock.flow.cluster.pool import Pool
from foreshock_codegen.files import read_text

log = logging.getLogger("foreshock.flow")
T = TypeVar("T")

_PLUG_IN_PREFIX = "foreshock_plugin_"
_installed: dict[str, str] = {}  # On a worker: the source of each plug-in, by module.
_installing = threading.Lock()


class HomeboundError(Exception):
    """This batch cannot be done on a worker, and nothing has changed: do it in the engine."""


def call_on_workers(
    block: Block, where: str, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]
) -> list[T]:
    """As bytes, so that Dask need not walk the packets, and plug-ins load before their types."""
    plug_ins = plug_in_sources()
    try:
        parcels = [pickle.dumps((plug_ins, pickle.dumps((function, each)))) for each in calls]
    except Exception as error:
        raise HomeboundError(f"it cannot be sent ({error})") from error
    results = []
    for answer in Pool.of(block.context, where).run(_unpack_and_call, parcels):
        try:
            result, problem = pickle.loads(answer)
        except Exception as error:
            raise HomeboundError(f"its results cannot be read ({error})") from error
        if problem:
            raise HomeboundError(problem)
        results.append(result)
    return results


def note_homebound(block: Block, why: HomeboundError) -> None:
    count = vars(block)["_homebound_batches"] = vars(block).get("_homebound_batches", 0) + 1
    if count.bit_count() == 1:
        text = "block %r did a batch off the cluster (%d so far): %s"
        log.warning(text, block.context.name, count, why)


def plug_in_sources() -> list[tuple[str, str, str]]:
    return [
        (name, str(module.__file__), _source_of(module))
        for name, module in list(sys.modules.items())
        if name.startswith(_PLUG_IN_PREFIX)
    ]


@cache
def _source_of(module: ModuleType) -> str:
    """Read once, as the engine does: a later change to the file must not reach only the workers."""
    file = Path(str(module.__file__))
    return read_text(file) if file.is_file() else ""


def _unpack_and_call(parcel: bytes) -> bytes:
    plug_ins, call = pickle.loads(parcel)
    try:
        with _installing:
            for name, file, source in plug_ins:
                _install(name, file, source)
        function, arguments = pickle.loads(call)
        return pickle.dumps((function(*arguments), None))
    except Exception as error:
        return pickle.dumps((None, f"{type(error).__name__} on a worker: {error}"))


def _install(name: str, file: str, source: str) -> None:
    if _installed.get(name) != source:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = file
        exec(compile(source, file, "exec"), vars(module))
        _installed[name] = source
