"""What to copy or drop next. Pure, so that a simulation runs the very same decisions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

# A newcomer must beat a copy by this factor, or near ties would swap at each ranking.
_INCUMBENCY = 1.1
OPENED_AHEAD = 2  # originals asked for before their turn, as an archive is slow to begin a read


@dataclass(frozen=True, slots=True)
class Candidate:
    id: str
    size: int
    score: float  # 0 for a copy that is no longer wanted
    tier: int | None = None  # where its copy is; 0 is the fastest
    at_hand: bool = False  # a user has just read all of it, so copying costs the archive nothing


@dataclass(frozen=True, slots=True)
class Move:
    id: str
    tier: int | None  # None drops the copy


def plan(candidates: Iterable[Candidate], capacities: Sequence[int]) -> Iterator[Move]:
    """The moves, most urgent first. Made in order, they never overfill a tier.

    The order is by score, not score per byte: a hit saves time in proportion to the size.
    """
    ordered = sorted(candidates, key=_priority, reverse=True)
    layout = _Layout(ordered, _targets(ordered, capacities), capacities)
    for each in sorted(ordered, key=lambda each: not each.at_hand):
        yield from layout.settle(each)


def _priority(each: Candidate) -> float:
    return each.score * (1 if each.tier is None else 1 + (_INCUMBENCY - 1) / (1 + each.tier))


def _targets(ordered: Sequence[Candidate], capacities: Sequence[int]) -> dict[str, int | None]:
    """Each goes to the fastest tier with room. What is not wanted leaves the fastest."""
    room = list(capacities)
    targets: dict[str, int | None] = {}
    for each in ordered:
        first = 0 if each.score > 0 else max(each.tier or 0, 1)
        tier = next((at for at in range(first, len(room)) if each.size <= room[at]), None)
        targets[each.id] = tier
        if tier is not None:
            room[tier] -= each.size
    return targets


class _Layout:
    """Where the copies are, as the moves are made."""

    def __init__(
        self,
        ordered: Sequence[Candidate],
        targets: Mapping[str, int | None],
        capacities: Sequence[int],
    ) -> None:
        self._targets = targets
        self._at = {each.id: each.tier for each in ordered}
        self._room = list(capacities)
        self._leaving: list[list[Candidate]] = [[] for _ in capacities]  # the worst last
        for each in ordered:
            if each.tier is not None:
                self._room[each.tier] -= each.size
                if targets[each.id] != each.tier:
                    self._leaving[each.tier].append(each)

    def settle(self, each: Candidate) -> Iterator[Move]:
        target = self._targets[each.id]
        if self._at[each.id] == target:
            return
        if target is not None:
            yield from self._make_room(target, each.size)
        if each.score > 0 or self._at[each.id] is not None:
            yield self._move(each, target)

    def _make_room(self, tier: int, size: int) -> Iterator[Move]:
        while self._room[tier] < size:
            victim = self._leaving[tier].pop()
            if self._at[victim.id] != tier:
                continue
            target = self._targets[victim.id]
            if target is not None and target > tier:
                yield from self._make_room(target, victim.size)
            elif target is not None and self._room[target] < victim.size:
                target = None  # Two full tiers can't swap: it is fetched again in its turn.
            yield self._move(victim, target)

    def _move(self, each: Candidate, tier: int | None) -> Move:
        if (before := self._at[each.id]) is not None:
            self._room[before] += each.size
        if tier is not None:
            self._room[tier] -= each.size
        self._at[each.id] = tier
        return Move(each.id, tier)
