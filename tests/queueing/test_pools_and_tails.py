import math

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.sparse.linalg import expm_multiply

from foreshock.queueing import Method, Model, Station, solve
from foreshock.queueing.simulation import simulate
from tests.queueing.oracles import stationary


def solved(**stations):
    return solve(Model(stations=stations))


def pool_chain(station, room):
    def moves(state):
        jobs, up = state
        if jobs < room:
            yield (jobs + 1, up), station.arrival_rate
        if not up:
            yield (jobs, True), station.repair_rate
        elif jobs or station.fails == "anytime":
            yield (jobs, False), station.failure_rate
            speed = min(jobs, station.servers) * station.service_rate * station.leaving
            yield (jobs - 1, True), speed

    return stationary((0, True), moves)


def pool(servers, failure, fails, repeats=0):
    return Station(
        arrival_rate=0.6 * servers,
        servers=servers,
        service_rate=2,
        failure_rate=failure,
        repair_rate=0.5,
        fails=fails,
        next={"a": repeats},
    )


@pytest.mark.parametrize("servers", [2, 7])
@pytest.mark.parametrize(("failure", "fails"), [(0, "busy"), (0.1, "busy"), (0.1, "anytime")])
@pytest.mark.parametrize("repeats", [0, 0.3])
def test_several_servers_match_their_markov_chain(servers, failure, fails, repeats):
    station = pool(servers, failure, fails, repeats)
    chain = pool_chain(station, room=600).items()
    a = solved(a=station).stations["a"]
    assert a.method.exact
    assert (a.p_empty, a.in_system, a.in_queue) == pytest.approx(
        (
            sum(p for (jobs, _), p in chain if jobs == 0),
            sum(p * jobs for (jobs, _), p in chain),
            sum(p * max(jobs - servers, 0) for (jobs, _), p in chain),
        ),
        rel=1e-9,
    )


@pytest.mark.parametrize("servers", [1, 3])
@pytest.mark.parametrize("fails", ["busy", "anytime"])
def test_percentiles_with_breakdowns_match_a_tagged_job(servers, fails):
    station, room = pool(servers, 0.1, fails), 200
    start = np.zeros(2 * room + 2)
    rates = np.zeros((len(start), len(start)))
    found = pool_chain(station, room)
    for state in range(len(start)):
        ahead, up = divmod(state, 2)
        start[state] = found.get((ahead, up), 0)
        rates[state, state ^ 1] = station.failure_rate if up else station.repair_rate
        speed = up * station.service_rate * (servers if ahead >= servers else 1)
        rates[state, state] = -rates[state, state ^ 1] - speed
        if ahead >= servers:
            rates[state, state - 2] = speed
    network = solved(a=station).network
    assert network.percentile_method is Method.EXACT_TAIL
    for time, later in ((network.time_p95, 0.05), (network.time_p99, 0.01)):
        still_there = expm_multiply(sparse.csc_array(rates.T * time), start).sum()
        assert still_there == pytest.approx(later, abs=1e-9)


@pytest.mark.parametrize("length", [1, 4, 1000])
def test_a_line_of_stations_takes_an_erlang_time(length):
    line = {f"s{n}": {"service_rate": 3, "next": {f"s{n + 1}": 1}} for n in range(length)}
    line["s0"]["arrival_rate"] = 1
    line[f"s{length - 1}"]["next"] = {}
    network = solved(**line).network
    expected = stats.gamma(length, scale=0.5).ppf([0.95, 0.99])
    assert [network.time_p95, network.time_p99] == pytest.approx(expected, rel=1e-6)
    assert network.percentile_method.exact


def test_percentiles_are_approximate_where_jobs_can_overtake():
    network = solved(
        a={"arrival_rate": 1, "service_rate": 3, "next": {"b": 0.5, "c": 0.5}},
        b={"service_rate": 3, "next": {"c": 1}},
        c={"service_rate": 3},
    ).network
    assert network.method.exact
    assert network.percentile_method is Method.APPROXIMATE_TAIL


def test_thousands_of_busy_servers_do_not_overflow():
    solution = solved(a={"arrival_rate": 2000, "service_rate": 1, "servers": 3000})
    assert solution.stations["a"].in_system == pytest.approx(2000)
    assert solution.network.time_p99 == pytest.approx(math.log(100))


def test_general_service_at_several_servers_is_near_the_known_mean():
    station = {"arrival_rate": 1.6, "service_rate": 1, "servers": 2, "service_scv": 0}
    a = solved(a=station).stations["a"]
    assert a.method is Method.POOL_GENERAL
    # M/D/2: one service time later, those who queued are still there, with the new arrivals.
    jobs = np.arange(150)
    step = stats.poisson(1.6).pmf(jobs - np.maximum(jobs - 2, 0)[:, None])
    assert a.in_system == pytest.approx(np.linalg.matrix_power(step, 2000)[0] @ jobs, rel=0.02)


def test_a_tangle_of_like_stations_takes_an_exponential_time():
    # A geometric number of exponential stays, each with a mean of 1 / (7 - 5).
    names = [f"s{n}" for n in range(20)]
    stations = {
        name: Station(
            arrival_rate=1,
            service_rate=7,
            next={other: 0.8 / 19 for other in names if other != name},
        )
        for name in names
    }
    assert solved(**stations).network.time_p99 == pytest.approx(2.5 * math.log(100))


def test_the_tail_after_long_outages_is_near_the_simulated_one():
    collector = Station(
        arrival_rate=1, service_rate=4, failure_rate=0.001, repair_rate=0.02, next={"analysis": 0.8}
    )
    model = Model(stations=dict.fromkeys("abc", collector) | {"analysis": Station(service_rate=4)})
    simulated = simulate(model, seed=1, max_events=10_000_000).network
    assert solve(model).network.time_p99 == pytest.approx(simulated.time_p99.value, rel=0.15)
