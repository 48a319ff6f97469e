"""The archive: how fast it re-ranks, and how much sooner staged scenes are delivered."""

from collections.abc import Iterator

from ci.benchmarks import Figure


def figures() -> Iterator[Figure]:
    from ci.benchmarks.archive import delivery, ranking

    yield from ranking.figures()
    yield from delivery.figures()
