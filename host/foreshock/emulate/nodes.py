"""What Renode and the simulator have in common."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from foreshock.fleet.build import SAMPLE_RATE_HZ as SAMPLE_RATE_HZ

STEP_MS = 20
"""Virtual time between two exchanges of serial bytes, and so the latency of a hop."""

BAUD_RATE = 115_200


class Nodes(Protocol):
    """A fleet that was switched on at virtual time zero, and runs only inside `step`."""

    def feed(self, node: int, acceleration_g: NDArray[np.float64]) -> None:
        """Append rows of x, y, z, gravity included, to what the node's sensor will feel.

        Row i since the start belongs to time i / SAMPLE_RATE_HZ. A row of NaN is a gap, in which
        the sensor converts nothing.
        """

    def step(self, downlinks: Sequence[bytes]) -> list[bytes]:
        """Queue bytes for each node's UART, run for STEP_MS, and return what each node sent.

        Both directions are paced at BAUD_RATE; bytes that don't fit wait for the next step.
        """
