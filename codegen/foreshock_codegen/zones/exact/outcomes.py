"""Number the label sets that programs can give, for the batch call of host C."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Labels = tuple[int, ...]
Menu = tuple[Labels, Labels]
"""The labels that a program always gives, and those that it tests for."""

UNLISTED = -2
_MOST_TESTED = 8
_MOST_WORDS = 100_000


@dataclass(frozen=True, eq=False)
class Outcomes:
    sets: list[Labels]
    """The plan's sets, then more."""
    table: NDArray[np.int32]
    """`table[menu]` is UNLISTED, or where the menu's set ids begin. They are indexed by a bit for
    each label that is tested, with the first label's the highest."""


def list_outcomes(known: list[Labels], menus: tuple[Menu, ...]) -> Outcomes:
    """A menu with n tested labels has 2^n outcomes, so short menus go first, while room lasts."""
    sets = {labels: n for n, labels in enumerate(known)}
    table = [UNLISTED] * max(len(menus), 1)
    words = 0
    for menu, (sure, tested) in sorted(enumerate(menus), key=lambda each: len(each[1][1])):
        if len(tested) > _MOST_TESTED or words > _MOST_WORDS:
            break
        outcomes = [sure]
        for label in reversed(tested):
            outcomes += [tuple(sorted((*labels, label))) for labels in outcomes]
        words += len(outcomes) + sum(1 + len(each) for each in outcomes if each not in sets)
        table[menu] = len(table)
        table += [sets.setdefault(labels, len(sets)) for labels in outcomes]
    return Outcomes(list(sets), np.array(table, np.int32))
