"""The two kinds of patch. Each accepts every position in one piece of a zone."""

from dataclasses import dataclass

from foreshock_codegen.zones.budget.grid import Grid

OUTSIDE, INSIDE, FIRST_TEST = 0, 1, 2
"""A link is a verdict, or FIRST_TEST plus the index of a later test."""

MAX_TESTS = 256 - FIRST_TEST
MAX_WEIGHT = 127
LIMIT_SCALE = 256


@dataclass(frozen=True)
class Test:
    """Follow `below` if `x_weight * x + y_weight * y < limit * LIMIT_SCALE`, or else `rest`."""

    x_weight: int
    y_weight: int
    limit: int
    below: int
    rest: int


@dataclass(frozen=True)
class Patch:
    """Square tiles of 2**tile_shift cells, each with a link into a tree of half-plane tests."""

    grid: Grid
    tile_shift: int
    tiles: tuple[int, ...]
    """Row by row, from the south-west."""
    tests: tuple[Test, ...]

    @property
    def columns(self) -> int:
        return (self.grid.lon.last >> self.tile_shift) + 1

    @property
    def worst_case_steps(self) -> int:
        depths = [0] * (FIRST_TEST + len(self.tests))
        for link, test in reversed(list(enumerate(self.tests, FIRST_TEST))):
            depths[link] = 1 + max(depths[test.below], depths[test.rest])
        return 1 + max(depths[link] for link in self.tiles)


@dataclass(frozen=True)
class Outline:
    """Accepts what is inside its rings, or within two units of them along each axis."""

    grid: Grid
    rings: tuple[tuple[tuple[int, int], ...], ...]
    """Closed, as (lat, lon) in units."""

    @property
    def worst_case_steps(self) -> int:
        return 1 + sum(len(ring) - 1 for ring in self.rings)
