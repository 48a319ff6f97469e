"""The labels of a batch of points."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Answers:
    """Points far outnumber the different answers, so each of those is held and spelled once."""

    distinct: list[tuple[int, ...]]
    """Label ids, ascending."""
    index: NDArray[np.intp]
    """For each point, its place in `distinct`."""

    @classmethod
    def from_rows(cls, rows: Iterable[Iterable[int]]) -> "Answers":
        seen: dict[tuple[int, ...], int] = {}
        index = [seen.setdefault(tuple(row), len(seen)) for row in rows]
        return cls(list(seen), np.array(index, np.intp))

    @classmethod
    def from_runs(cls, counts: NDArray[Any], ids: NDArray[Any]) -> "Answers":
        """`ids` holds the points' labels end to end, and `counts` how many each point has."""
        counts = counts.astype(np.intp)
        starts = np.cumsum(counts) - counts
        radix = int(ids.max(initial=0)) + 1
        kinds = np.zeros(len(counts), np.int64)
        # Each round tells apart, by their next label, the points that have agreed so far.
        for depth in range(counts.max(initial=0)):
            deeper = np.flatnonzero(counts > depth)
            keys = kinds[deeper] * radix + ids[starts[deeper] + depth]
            kinds[deeper] = kinds.max() + 1 + np.unique(keys, return_inverse=True)[1]
        _, firsts, index = np.unique(kinds, return_index=True, return_inverse=True)
        distinct = [tuple(ids[starts[i] : starts[i] + counts[i]].tolist()) for i in firsts]
        return cls(distinct, index)

    def named(self, labels: Sequence[str]) -> list[list[str]]:
        """`distinct`, with texts for ids."""
        return [[labels[label] for label in ids] for ids in self.distinct]

    def per_point(self, texts: Sequence[str]) -> list[str]:
        """Given a text for each of `distinct`, the text of each point."""
        return list(map(texts.__getitem__, self.index.tolist()))
