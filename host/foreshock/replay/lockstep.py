"""One clock: virtual time moves on only when every message in flight has been delivered."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foreshock.clock import VirtualClock
from foreshock.emulate.bridge import Bridge
from foreshock.emulate.nodes import SAMPLE_RATE_HZ, STEP_MS, Nodes
from foreshock.gateway.assembly import Gateway

STANDARD_GRAVITY = 9.80665
STEPS_PER_SECOND = 1000 // STEP_MS

Motion = Callable[[int, int, int], NDArray[np.float64]]
"""Given a node, a first sample and a count: rows of east, north and up in m/s², without gravity."""

Feed = Callable[[Nodes, int], None]
"""Gives the sensors their next FEED_S seconds, from this second of the run."""

FEED_S = 10  # Resampling costs less in long pieces.


def shaking(motion: Motion, node_count: int) -> Feed:
    def feed(nodes: Nodes, elapsed_s: int) -> None:
        for node in range(node_count):
            rows = motion(node, elapsed_s * SAMPLE_RATE_HZ, FEED_S * SAMPLE_RATE_HZ)
            nodes.feed(node, rows / STANDARD_GRAVITY + (0.0, 0.0, 1.0))

    return feed


@dataclass
class Lockstep:
    nodes: Nodes
    bridge: Bridge
    gateway: Gateway
    clock: VirtualClock
    feed: Feed
    steps: int = 0

    @property
    def elapsed_s(self) -> float:
        return self.steps / STEPS_PER_SECOND

    def step(self) -> None:
        if self.steps % (FEED_S * STEPS_PER_SECOND) == 0:
            self.feed(self.nodes, self.steps // STEPS_PER_SECOND)
        uplinks = self.nodes.step(self.bridge.take_downlinks())
        self.steps += 1
        self.clock.advance(STEP_MS / 1000)
        # Other clients of the broker may publish too, so look once a second in any case.
        if self.bridge.forward(uplinks) or self.steps % STEPS_PER_SECOND == 0:
            self.gateway.connection.sync()
            self.gateway.engine.step()
            self.gateway.connection.sync()
            self.bridge.drain()
        else:
            self.gateway.engine.step()
