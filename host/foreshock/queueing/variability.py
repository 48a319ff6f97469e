"""Two-moment decomposition: carry each flow's variability into Kingman's formula."""

import numpy as np

from foreshock.queueing.model import Model
from foreshock.queueing.server import Server
from foreshock.queueing.solution import StationFigures
from foreshock.queueing.traffic import Traffic


def add_variability(
    model: Model, servers: dict[str, Server], as_poisson: dict[str, StationFigures]
) -> dict[str, StationFigures]:
    rates = np.array([server.rate for server in servers.values()])
    weights = np.minimum([server.utilisation for server in servers.values()], 1.0) ** 2
    service_excess = np.array([server.completion_scv - 1 for server in servers.values()])
    shares = Traffic(model).routing.toarray()
    passed_on = (rates[:, None] * shares**2).T / np.where(rates > 0, rates, 1.0)[:, None]
    excesses = np.linalg.solve(
        np.eye(len(servers)) - passed_on * (1 - weights), passed_on @ (weights * service_excess)
    )
    figures = {}
    for (name, server), excess in zip(servers.items(), excesses, strict=True):
        if base := as_poisson.get(name):
            load = server.utilisation
            more = load ** (server.station.servers + 1) / (1 - load) * max(float(excess), -1) / 2
            in_system, in_queue = (base.in_system or 0) + more, (base.in_queue or 0) + more
            figures[name] = server.with_means(base.method, base.p_empty or 0, in_system, in_queue)
    return figures
