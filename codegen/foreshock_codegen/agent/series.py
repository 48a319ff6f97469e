"""Recorded readings of some sensors, and what counts as a surge at each."""

from dataclasses import dataclass

import numpy as np

from foreshock_codegen.agent.formats import Floats


@dataclass(frozen=True)
class Series:
    times: Floats
    """[row]: seconds since 1970 UTC, as float64, rising in equal steps."""
    names: tuple[str, ...]
    values: Floats
    """[row, sensor], in the sensors' units; NaN is a missing reading."""

    @property
    def step_s(self) -> float:
        return float(self.times[1] - self.times[0])

    def rows_before(self, time: float) -> int:
        return int(np.searchsorted(self.times, time))

    def head(self, rows: int) -> "Series":
        return Series(self.times[:rows], self.names, self.values[:rows])


@dataclass(frozen=True)
class Sensor:
    """A surge starts when the reading reaches `onset`, and lasts until it is back past `clear`.

    Where `onset` is below `clear`, low is bad.
    """

    id: str
    lat: float
    lon: float
    onset: float
    clear: float


@dataclass(frozen=True)
class Edge:
    """A declared neighbour: `follower` may listen to `leader`. Both are sensor ids."""

    leader: str
    follower: str
    lag: int | None = None
    """In rows; None has it found from the data."""
