"""The tables of an exact plan. `templates/python/exact.py.j2` is their shortest reader.

`cells`, `sets` and `code` hold integers from 0 to 2^31 - 1, and `reals` holds doubles.

**cells.** Let x = (lon - west) * scale and y = (lat - south) * scale. If 0 <= x < columns and
0 <= y < rows, the first entry is `cells[floor(y) * columns + floor(x)]`. If not, it is
`cells[rows * columns]`. An entry is `4 * value + kind`:

    SET      the answer is label set number `value`
    NODE     x = 4 * frac(x) and y = 4 * frac(y); go on to `cells[value + 4 * floor(y) + floor(x)]`
    PROGRAM  run the program at `code[value]`

**sets.** Set `n` is `sets[sets[n] : sets[n + 1]]`: label ids, ascending. Set 0 is empty.

**code.** A program is `menu, count`, then `count` pairs of `label, test`, by ascending label.
Only the batch call of host C reads `menu`. A test is NO, YES or the offset in `code` of
`kind, test if it holds, test if not, operands`:

    AREA  parity, count, then `count` edges, each `4 * offset + flags`. At `reals[offset]` are
          x1, y1, x2, y2. It holds on an edge, or else if the parity ends up odd. An edge flips the
          parity if it crosses the ray to the east; again if flag 1 is set and y1 > lat; and again
          if flag 2 is set and y2 > lat. The flags stand in for the edges east of the cell.
    DISC  the offset in `reals` of: the centre's longitude, the sine and cosine of its reduced
          latitude, the squared chord below which it holds, the one above which it doesn't, and
          the longest geodesic for which it holds; all in metres
    TIME  the offset in `reals` of start, end and period. It holds if start <= t < end or, with a
          period other than 0, if (t - start) mod period < end - start.

**reals** begins with two power series of six terms each, for the geodesic's length and longitude.
Then come west, south and scale, for a language that can't be trusted to parse them to the last bit.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from foreshock_codegen.zones.exact.outcomes import Menu, list_outcomes

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

SET, NODE, PROGRAM = range(3)
NO, YES = range(2)
AREA, DISC, TIME = range(3)
SIDE = 4
"""A node has SIDE by SIDE entries, which fill one cache line."""
MAX_DEPTH = 8
"""Of nodes below the root, so that a position on the raster is two 30-bit integers."""


@dataclass(frozen=True, eq=False)
class ExactPlan:
    labels: tuple[str, ...]
    model_hash: str
    timed: bool
    west: float
    south: float
    scale: float
    """Root cells per degree."""
    columns: int
    rows: int
    cells: NDArray[np.int32]
    sets: NDArray[np.int32]
    code: NDArray[np.int32]
    reals: Floats
    uses: frozenset[str]
    """Which of "area", "disc" and "time" the model tests; a reader can leave out the others."""
    menus: tuple[Menu, ...]
    worst_case_steps: int
    """The most nodes, tests and edges that one position can meet."""

    @property
    def size(self) -> int:
        """Of the four tables, in bytes."""
        return self.cells.nbytes + self.sets.nbytes + self.code.nbytes + self.reals.nbytes

    @cached_property
    def batch_tables(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """For host C: `sets` with the programs' outcomes added, and the table of those."""
        table = self.sets.tolist()
        known = [tuple(table[table[n] : table[n + 1]]) for n in range(table[0] - 1)]
        outcomes = list_outcomes(known, self.menus)
        return pack_sets(outcomes.sets), outcomes.table


def pack_sets(sets: list[tuple[int, ...]]) -> NDArray[np.int32]:
    starts = np.cumsum([len(sets) + 1, *map(len, sets)])
    return np.array([*starts, *(label for each in sets for label in each)], dtype=np.int32)
