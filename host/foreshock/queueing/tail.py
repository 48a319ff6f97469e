"""Percentiles of the time through a network, as if times at its stations were independent."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from foreshock.queueing.inversion import Transform, percentiles
from foreshock.queueing.levels import Array, Complex
from foreshock.queueing.server import Server
from foreshock.queueing.solution import Method, StationFigures
from foreshock.queueing.traffic import Traffic

_SMOOTH_SCV = 0.1  # Steadier service puts steps in the distribution, which the inversion rounds.


def time_percentiles(
    traffic: Traffic, figures: Sequence[StationFigures], mean: float
) -> tuple[float, float, Method]:
    """The 95th, the 99th, and their method."""
    servers = list(traffic.servers.values())
    sources = [
        (server, traffic.visits_after(position))
        for position, server in enumerate(servers)
        if server.station.failure_rate and server.rate
    ]
    stays = [
        _stay(server, each, [(source, float(visits[position])) for source, visits in sources])
        for position, (server, each) in enumerate(zip(servers, figures, strict=True))
    ]
    p95, p99 = percentiles(
        lambda s: traffic.over_paths(np.array([stay(s) for stay in stays])), mean, (0.95, 0.99)
    )
    exact = all(each.method.exact for each in figures) and _is_orderly(traffic)
    return p95, p99, Method.EXACT_TAIL if exact else Method.APPROXIMATE_TAIL


def _is_orderly(traffic: Traffic) -> bool:
    """No job can overtake another: one way between any two stations, and single servers on it."""
    routing = traffic.routing
    trees = connected_components(routing, directed=False)[0]
    midway = (routing.sum(axis=0) > 0) & (routing.sum(axis=1) > 0)
    return bool(routing.nnz == len(midway) - trees) and not any(
        server.repeats
        or server.station.service_scv < _SMOOTH_SCV
        or (inner and server.station.servers > 1)
        for server, inner in zip(traffic.servers.values(), midway, strict=True)
    )


def _stay(
    server: Server, figures: StationFigures, sources: list[tuple[Server, float]]
) -> Transform:
    """The time at one station: its shape under Poisson arrivals, brought to the solved mean."""
    if not server.rate or figures.in_system is None:
        return np.ones_like
    if figures.method is Method.JACKSON and server.station.servers == 1:
        slack = server.capacity - server.rate
        return lambda s: slack / (slack + s)
    wait = max(figures.in_system / server.rate - server.completion_time, 0.0)
    excess = wait - server.shape_wait
    upstream = [(source, visits) for source, visits in sources if visits > 1e-12]
    if excess <= 0 or not upstream:
        stretch = max(wait / server.shape_wait, 1e-6) if server.shape_wait else 1.0
        return lambda s: server.completion_transform(s) * server.wait_transform(s * stretch)
    shares, lengths = _bursts(server, upstream)
    lengths = lengths + server.shape_wait + server.completion_time / server.station.servers + excess

    def stay(s: Complex) -> Complex:
        # Few jobs meet a burst, and those wait long: the chances are set to add `excess` in all.
        burst = 1 - excess * s * (shares @ (1 / (1 + np.outer(lengths, s))))
        return np.asarray(server.completion_transform(s) * server.wait_transform(s) * burst)

    return stay


def _bursts(server: Server, upstream: list[tuple[Server, float]]) -> tuple[Array, Array]:
    """Each kind of burst's share of the extra wait, and the mean wait of a job that meets one."""
    weights, lengths = [], []
    for source, visits in upstream:
        held = min(visits * source.rate, server.rate)  # Jobs kept back in each unit of outage.
        surge = visits * (source.capacity / source.availability - source.rate)
        piles_up = max(1 - (server.capacity - server.rate) / surge, 0.0)
        weight = (1 - source.availability) * source.repair_time * held**2
        # For the jobs that were kept back, this wait prolongs the one for the repair.
        own = held / server.rate
        weights += [weight * own, weight * (1 - own)]
        lengths += [source.repair_time, source.repair_time * held * piles_up / server.capacity]
    return np.array(weights) / (sum(weights) or 1.0), np.array(lengths)
