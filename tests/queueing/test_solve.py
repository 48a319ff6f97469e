import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreshock.queueing import Method, Model, Station, solve
from tests.queueing.oracles import first_come_first_served, station_chain, stationary


def solved(**stations):
    return solve(Model(stations=stations))


@pytest.mark.parametrize(
    ("rates", "anytime", "busy"),
    [
        ((1, 2, 0.1, 1), 1.424242, 1.333333),
        ((0.5, 1, 0.1, 0.4), 2.333333, 2.083333),
        ((1, 4, 0.001, 0.02), 3.584342, 1.203390),
    ],
)
def test_reference_stations_with_breakdowns(rates, anytime, busy):
    keys = ("arrival_rate", "service_rate", "failure_rate", "repair_rate")
    for fails, expected in (("anytime", anytime), ("busy", busy)):
        figures = solved(a=dict(zip(keys, rates, strict=True), fails=fails)).stations["a"]
        assert figures.in_system == pytest.approx(expected, abs=1e-6)
        assert figures.method is Method.BREAKDOWNS


@given(
    load=st.floats(0.05, 0.8),
    failure=st.sampled_from([0, 0.01, 0.3, 2]),
    repair=st.floats(0.3, 5),
    fails=st.sampled_from(["anytime", "busy"]),
    phases=st.integers(1, 3),
    repeats=st.sampled_from([0, 0.3]),
)
def test_one_station_matches_its_markov_chain(load, failure, repair, fails, phases, repeats):
    station = Station(
        arrival_rate=load * 2 * (1 - repeats) * repair / (failure + repair),
        service_rate=2,
        service_scv=1 / phases,
        failure_rate=failure,
        repair_rate=repair,
        fails=fails,
        next={"a": repeats},
    )
    a = solved(a=station).stations["a"]
    assert a.method.exact
    assert a.utilisation == pytest.approx(load)
    expected = station_chain(station, phases, repeats, room=400)
    assert (a.p_empty, a.in_system, a.in_queue) == pytest.approx(expected, rel=1e-9)
    assert a.time_in_system * a.rate == pytest.approx(a.in_system)
    assert a.time_in_queue * a.rate == pytest.approx(a.in_queue)


def test_a_network_with_feedback_matches_its_markov_chain():
    def moves(state):
        a, b = state
        if a + b < 70:
            yield (a + 1, b), 1.0
            yield (a, b + 1), 0.5
        if a:
            yield (a - 1, b + 1), 4 * 0.7
            yield (a - 1, b), 4 * 0.2
        if b:
            yield (a + 1, b - 1), 5 * 0.4
            yield (a, b - 1), 5 * 0.6

    chain = stationary((0, 0), moves)
    solution = solved(
        a={"arrival_rate": 1, "service_rate": 4, "next": {"a": 0.1, "b": 0.7}},
        b={"arrival_rate": 0.5, "service_rate": 5, "next": {"a": 0.4}},
    )
    for position, figures in enumerate(solution.stations.values()):
        mean = sum(p * state[position] for state, p in chain.items())
        assert figures.in_system == pytest.approx(mean, rel=1e-9)
        assert figures.method is Method.JACKSON
    total = sum(p * sum(state) for state, p in chain.items())
    assert solution.network.time_in_system == pytest.approx(total / 1.5, rel=1e-9)
    assert solution.network.method.exact


@given(st.integers(0, 2**32), st.integers(1, 8))
def test_flow_is_conserved_and_headroom_is_where_stability_ends(seed, size):
    random = np.random.default_rng(seed)
    names = [f"s{index}" for index in range(size)]
    stations = {
        name: Station(
            arrival_rate=random.uniform(0.1, 1),
            service_rate=random.uniform(1, 9),
            service_scv=random.choice([0, 1, 4]),
            failure_rate=random.choice([0, 0.2]),
            repair_rate=1,
            next=dict(zip(names, random.dirichlet(np.ones(size + 1)), strict=False)),
        )
        for name in names
    }

    def scaled(factor):
        return solved(
            **{
                name: station.model_copy(update={"arrival_rate": station.arrival_rate * factor})
                for name, station in stations.items()
            }
        )

    solution = scaled(1)
    leaving = sum(solution.stations[name].rate * stations[name].leaving for name in names)
    assert leaving == pytest.approx(solution.network.rate)
    below = scaled(solution.network.headroom * 0.999)
    assert below.stable
    assert all(0 <= each.in_queue < each.in_system for each in below.stations.values())
    assert solution.network.bottleneck in scaled(solution.network.headroom).unstable


def test_overload_counts_availability_and_spares_what_is_upstream():
    solution = solved(
        a={"arrival_rate": 1, "service_rate": 2, "next": {"b": 1}},
        b={"service_rate": 1.5, "failure_rate": 1, "repair_rate": 1, "next": {"c": 1}},
        c={"service_rate": 9},
    )
    assert (solution.stable, solution.unstable) == (False, ("b",))
    assert [each.in_system for each in solution.stations.values()] == [1, None, None]
    assert solution.network.headroom == pytest.approx(0.75)
    assert solution.network.in_system is None


def test_a_figure_is_exact_only_if_all_upstream_is_jackson():
    def methods(back):
        solution = solved(
            a={"arrival_rate": 1, "service_rate": 9, "next": {"b": 1}},
            b={"service_rate": 9, "service_scv": 0, "next": {"c": 0.5, "a": back}},
            c={"service_rate": 9},
        )
        assert not solution.network.method.exact
        return [each.method for each in solution.stations.values()]

    assert methods(back=0) == [Method.JACKSON, Method.GENERAL, Method.TWO_MOMENT]
    assert methods(back=0.1) == [Method.TWO_MOMENT] * 3


@pytest.mark.parametrize("scv", [0.25, 3])
def test_the_approximation_is_near_a_simulated_tandem(scv):
    random, jobs = np.random.default_rng(1), 1_000_000
    arrivals = np.cumsum(random.exponential(1, jobs))
    between = first_come_first_served(arrivals, random.gamma(1 / scv, 0.7 * scv, jobs))
    departures = first_come_first_served(between, random.exponential(0.7, jobs))
    solution = solved(
        a={"arrival_rate": 1, "service_rate": 1 / 0.7, "service_scv": scv, "next": {"b": 1}},
        b={"service_rate": 1 / 0.7},
    )
    a, b = solution.stations.values()
    assert a.time_in_system == pytest.approx(np.mean(between - arrivals), rel=0.03)
    assert b.time_in_system == pytest.approx(np.mean(departures - between), rel=0.1)


def test_a_station_that_nothing_reaches_is_empty():
    solution = solved(a={"service_rate": 4})
    assert (solution.stations["a"].p_empty, solution.stations["a"].time_in_system) == (1, 0.25)
    assert (solution.stable, solution.network.headroom) == (True, None)
