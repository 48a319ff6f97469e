"""The exact steady state of an M/M/c station whose servers break down together.

The number of jobs is the level of a quasi-birth-death process with two phases, up and down. A job
leaves only while the station is up, so the matrix from each level to the next has a closed form.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foreshock.queueing.model import Station

Array = NDArray[np.float64]
Complex = NDArray[np.complex128]


@dataclass(frozen=True)
class Levels:
    free: Array  # P(n jobs, up) and P(n jobs, down), a row for each n below the number of servers.
    full: Array  # The same for a job at every server and none queueing.
    step: Array  # From there on, each level is the one before times this matrix.

    @property
    def p_empty(self) -> float:
        return float(self.free[0].sum())

    @property
    def in_queue(self) -> float:
        beyond = np.linalg.inv(np.eye(2) - self.step)
        return float((self.full @ self.step @ beyond @ beyond).sum())

    @property
    def free_but_down(self) -> float:
        return float(self.free[:, 1].sum())

    def queue_series(self, z: Complex) -> Complex:
        """The sum over k of P(every server is held and k jobs queue) * z**k."""
        (a, b), (c, d) = self.step
        up, down = self.full
        determinant = (1 - z * a) * (1 - z * d) - (z * b) * (z * c)
        return np.asarray((up * (1 + z * (b - d)) + down * (1 + z * (c - a))) / determinant)


def solve_levels(station: Station, rate: float) -> Levels:
    """The station must be stable at `rate`. Its routing and `service_scv` are not looked at."""
    servers = station.servers
    ends_outage = rate + (station.repair_rate or 1.0)  # Any repair rate will do without failures.

    def step(jobs: int) -> Array:
        speed = jobs * station.service_rate
        into_down = np.array([station.failure_rate, speed + station.failure_rate]) / ends_outage
        return rate / speed * np.column_stack([np.ones(2), into_down])

    levels = np.zeros((servers + 1, 2))
    levels[0] = 1, station.failure_rate / ends_outage if station.fails == "anytime" else 0
    for jobs in range(1, servers + 1):
        levels[jobs] = levels[jobs - 1] @ step(jobs)
        if levels[jobs].sum() > 1e100:  # Hundreds of busy servers would overflow.
            levels /= levels[jobs].sum()
    last = step(servers)
    levels /= levels[:-1].sum() + (levels[-1] @ np.linalg.inv(np.eye(2) - last)).sum()
    return Levels(levels[:-1], levels[-1], last)
