"""A k-d tree that narrows a position down to the few patches whose boxes may hold it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

_LEAF_SIZE = 2
# A split must leave each side at most this share of the boxes, which bounds depth and copies.
_WORST_SHARE = 0.8


@dataclass(frozen=True)
class Leaf:
    members: tuple[int, ...]
    """Box numbers, ascending."""


@dataclass(frozen=True)
class Split:
    axis: int
    threshold: int
    below: "Leaf | Split"
    rest: "Leaf | Split"


def build_index(starts: Integers, ends: Integers) -> Leaf | Split:
    """Index boxes given as rows, a column for each axis. Ends are exclusive."""

    def build(members: Integers) -> Leaf | Split:
        if len(members) > _LEAF_SIZE:
            larger, _, threshold, axis = min(
                (*_best_cut(starts[members, axis], ends[members, axis]), axis) for axis in (0, 1)
            )
            if larger <= _WORST_SHARE * len(members):
                below = members[starts[members, axis] < threshold]
                rest = members[ends[members, axis] > threshold]
                return Split(axis, threshold, build(below), build(rest))
        return Leaf(tuple(members.tolist()))

    return build(np.arange(len(starts)))


def _best_cut(starts: Integers, ends: Integers) -> tuple[int, int, int]:
    """The boxes on the fuller side, those on both together, and the threshold."""
    thresholds = np.union1d(starts, ends)
    below = np.searchsorted(np.sort(starts), thresholds, side="left")
    rest = len(ends) - np.searchsorted(np.sort(ends), thresholds, side="right")
    larger, total = np.maximum(below, rest), below + rest
    best = np.lexsort((total, larger))[0]
    return int(larger[best]), int(total[best]), int(thresholds[best])
