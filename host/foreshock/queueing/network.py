"""Solve a network: traffic, then the variability of each flow, then each station on its own."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from foreshock.queueing.model import ROUNDING, Model, check_model, reachable
from foreshock.queueing.server import Server
from foreshock.queueing.solution import Method, NetworkFigures, Solution, StationFigures

Array = NDArray[np.float64]


def solve(model: Model) -> Solution:
    check_model(model)
    routing = _routing_matrix(model)
    servers = _solve_traffic(model, routing)
    methods = _choose_methods(model, servers)
    arrival_scvs = _arrival_scvs(list(servers.values()), routing)
    stations = {
        name: server.unsolved(methods[name])
        if methods[name] in (Method.OVERLOADED, Method.AFTER_OVERLOAD)
        else server.solved(methods[name], 1.0 if methods[name].exact else float(scv))
        for (name, server), scv in zip(servers.items(), arrival_scvs, strict=True)
    }
    unstable = tuple(name for name in stations if methods[name] is Method.OVERLOADED)
    return Solution(not unstable, unstable, stations, _network_figures(model, stations))


def _routing_matrix(model: Model) -> Array:
    index = {name: position for position, name in enumerate(model.stations)}
    routing = np.zeros((len(index), len(index)))
    for name, station in model.stations.items():
        for target, share in station.next.items():
            routing[index[name], index[target]] = share
    return routing


def _solve_traffic(model: Model, routing: Array) -> dict[str, Server]:
    outside = np.array([station.arrival_rate for station in model.stations.values()])
    rates = np.linalg.solve(np.eye(len(outside)) - routing.T, outside)
    entries = [name for name, station in model.stations.items() if station.arrival_rate]
    visited = reachable(entries, model.successors())  # The rest get 0, not rounding noise.
    return {
        name: Server(station, float(rate) if name in visited else 0.0, station.next.get(name, 0.0))
        for (name, station), rate in zip(model.stations.items(), rates, strict=True)
    }


def _arrival_scvs(servers: list[Server], routing: Array) -> Array:
    """Each station's squared coefficient of variation of the time between arrivals.

    In terms of the excess over Poisson's 1: a station passes on a mix of its service's (weight
    utilisation²) and its arrivals'; a split scales it by the share; a merge averages it by rate.
    """
    rates = np.array([server.rate for server in servers])
    weights = np.minimum([server.utilisation for server in servers], 1.0) ** 2
    service_excess = np.array([server.completion_scv - 1 for server in servers])
    repeats = np.diag(routing)
    shares = (routing - np.diag(repeats)) / (1 - repeats)[:, None]
    passed_on = (rates[:, None] * shares**2).T / np.where(rates > 0, rates, 1.0)[:, None]
    excess = np.linalg.solve(
        np.eye(len(servers)) - passed_on * (1 - weights), passed_on @ (weights * service_excess)
    )
    return np.asarray(1 + excess, dtype=np.float64).clip(min=0.0)


def _choose_methods(model: Model, servers: dict[str, Server]) -> dict[str, Method]:
    """What leaves a Jackson network is Poisson, so a station is exact if all upstream is one."""
    onward = {
        name: [target for target in targets if target != name and servers[name].rate > 0]
        for name, targets in model.successors().items()
    }

    def downstream(names: Iterable[str]) -> set[str]:
        return reachable((target for name in names for target in onward[name]), onward)

    overloaded = {name for name in servers if servers[name].utilisation >= 1 - ROUNDING}
    unreliable = {name for name in servers if servers[name].station.failure_rate}
    general = {name for name in servers if not servers[name].is_jackson}
    first_that_applies = {
        Method.OVERLOADED: overloaded,
        Method.AFTER_OVERLOAD: downstream(overloaded),
        Method.AFTER_OUTAGES: downstream(unreliable),
        Method.TWO_MOMENT: downstream(general),
        Method.BREAKDOWNS: unreliable,
        Method.GENERAL: general,
        Method.JACKSON: set(servers),
    }
    return {
        name: next(method for method, names in first_that_applies.items() if name in names)
        for name in servers
    }


def _network_figures(model: Model, stations: dict[str, StationFigures]) -> NetworkFigures:
    rate = sum(station.arrival_rate for station in model.stations.values())
    bottleneck = max(stations, key=lambda name: stations[name].utilisation)
    headroom = 1 / stations[bottleneck].utilisation if stations[bottleneck].utilisation else None
    numbers = [each.in_system for each in stations.values() if each.in_system is not None]
    if len(numbers) < len(stations):
        return NetworkFigures(Method.OVERLOADED, rate, bottleneck, headroom)
    exact = all(each.method.exact for each in stations.values())
    method = Method.EXACT_SUM if exact else Method.APPROXIMATE_SUM
    total = sum(numbers)
    return NetworkFigures(method, rate, bottleneck, headroom, total, total / rate if rate else None)
