"""The queueing models: their speed, and their error against simulation and the real engine."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

from ci.benchmarks import Figure


def figures() -> Iterator[Figure]:
    for found in pkgutil.iter_modules(__path__):
        module = import_module(f"{__name__}.{found.name}")
        if hasattr(module, "figures"):
            yield from module.figures()
