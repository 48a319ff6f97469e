"""A model in Ciw. Outages are drawn beforehand, as shifts with no servers."""

from collections import defaultdict
from random import Random
from statistics import fmean
from typing import Any

import ciw  # type: ignore[import-untyped]

from foreshock.queueing import Model, Station


def run_ciw(model: Model, duration: float, seed: int) -> Any:
    ciw.seed(seed)
    random, stations = Random(f"outages {seed}"), model.stations.values()
    network = ciw.create_network(
        arrival_distributions=[
            ciw.dists.Exponential(each.arrival_rate) if each.arrival_rate else None
            for each in stations
        ],
        service_distributions=[_service(each) for each in stations],
        number_of_servers=[_servers(each, duration, random) for each in stations],
        routing=[[float(each.next.get(name, 0)) for name in model.stations] for each in stations],
    )
    simulation = ciw.Simulation(network)
    simulation.simulate_until_max_time(duration)
    return simulation


def visit_times(model: Model, simulation: Any, warm_up: float) -> dict[str, float]:
    times = defaultdict(list)
    for record in simulation.get_all_records(only=["service"]):
        if record.arrival_date > warm_up:
            times[record.node].append(record.exit_date - record.arrival_date)
    return {name: fmean(times[node]) for node, name in enumerate(model.stations, start=1)}


def _service(station: Station) -> Any:
    if station.service_scv == 0:
        return ciw.dists.Deterministic(1 / station.service_rate)
    if station.service_scv == 1:
        return ciw.dists.Exponential(station.service_rate)
    return ciw.dists.Gamma(1 / station.service_scv, station.service_scv / station.service_rate)


def _servers(station: Station, duration: float, random: Random) -> Any:
    if not (station.failure_rate and station.repair_rate):
        return station.servers
    if station.fails == "busy":
        raise ValueError("a schedule cannot depend on the queue")
    ends = [random.expovariate(station.failure_rate)]
    while ends[-1] < duration or len(ends) % 2:
        rate = station.repair_rate if len(ends) % 2 else station.failure_rate
        ends.append(ends[-1] + random.expovariate(rate))
    return ciw.Schedule([station.servers, 0] * (len(ends) // 2), ends, preemption="resume")
