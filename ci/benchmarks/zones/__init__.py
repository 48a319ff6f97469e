"""The zone compiler: exact routers on the host, then budget routers on a Cortex-M0+."""

from collections.abc import Iterator

from ci.benchmarks import Figure


def figures() -> Iterator[Figure]:
    from ci.benchmarks.zones import cities, countries, mcu

    yield from cities.figures()
    yield from countries.figures()
    yield from mcu.figures()
