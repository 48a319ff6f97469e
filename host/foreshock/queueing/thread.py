"""Measured blocks that share one thread.

Each block's own arrival rate was measured, so no routing is needed, and a block may make any
number of packets out of one.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from foreshock.queueing.solution import Method
from foreshock_codegen.errors import InputError


@dataclass(frozen=True)
class Load:
    arrival_rate: float  # Jobs a second.
    service_mean: float  # Seconds.
    service_variance: float  # Seconds squared.


@dataclass(frozen=True)
class ThreadEstimate:
    stable: bool
    utilisation: float  # Of the thread: the sum of `blocks`.
    blocks: dict[str, float]  # Each block's utilisation.
    bottleneck: str | None  # None, like the headroom, when there is no work at all.
    headroom: float | None  # The factor on all arrivals at which the thread saturates.
    wait: float | None  # Mean seconds before a job's service starts; None when unstable.
    method: Method = Method.SHARED_THREAD


def estimate_thread(loads: Mapping[str, Load]) -> ThreadEstimate:
    """Treat the thread as one first-come-first-served server, with a class of job per block."""
    for name, load in loads.items():
        for key, value in vars(load).items():
            if not 0 <= value < math.inf:
                remedy = "Give a finite number, 0 or more."
                raise InputError(f"cannot be {value}", place=f"{name}.{key}", remedy=remedy)
    blocks = {name: load.arrival_rate * load.service_mean for name, load in loads.items()}
    total = math.fsum(blocks.values())
    residual_work = math.fsum(
        load.arrival_rate * (load.service_variance + load.service_mean**2) / 2
        for load in loads.values()
    )
    return ThreadEstimate(
        stable=total < 1,
        utilisation=total,
        blocks=blocks,
        bottleneck=max(blocks, key=blocks.__getitem__) if total else None,
        headroom=1 / total if total else None,
        wait=residual_work / (1 - total) if total < 1 else None,
    )
