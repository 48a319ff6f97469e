"""CPU time, once imports and the compiler are out of the way."""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from time import process_time

from ci.benchmarks import Figure
from ci.benchmarks.queue.networks import random_network, reference_networks
from ci.benchmarks.queue.peer import run_ciw
from foreshock.queueing import Model, Station, solve
from foreshock.queueing.simulation import simulate


def figures() -> Iterator[Figure]:
    yield from _solver()
    yield from _simulation()


def _solver() -> Iterator[Figure]:
    solve(reference_networks()["long outages"])
    reliable = _seconds(partial(solve, _reliable_mesh(1000)))
    yield Figure("solve 1,000 reliable stations", reliable, None, None, "s", "under 1")
    models = [random_network(seed, size=20, unreliable=1) for seed in range(3)]
    slowest = max(_seconds(partial(solve, model)) for model in models)
    yield Figure("solve 20 unreliable stations, slowest of 3", slowest, None, None, "s", "under 2")


def _simulation() -> Iterator[Figure]:
    model = reference_networks()["reliable"]
    run = partial(simulate, model, precision=0, max_events=10_000_000)
    first = run()
    ours = first.duration / _seconds(run)
    peer = 5000 / _seconds(partial(run_ciw, model, 5000, seed=1))
    yield Figure("simulated time, 5 stations", ours, peer, "Ciw", "units/s")
    yield Figure("simulation against Ciw", ours / peer, None, None, "times as fast", "50")


def _reliable_mesh(size: int) -> Model:
    """Every station feeds three others at random, so loops abound."""
    random, names = Random(1), [f"s{number}" for number in range(size)]
    return Model(
        stations={
            name: Station(
                arrival_rate=0.2,
                servers=random.randint(1, 3),
                service_rate=8,
                next=dict.fromkeys(random.sample(names, 3), 0.27),
            )
            for name in names
        }
    )


def _seconds(work: Callable[[], object]) -> float:
    start = process_time()
    work()
    return process_time() - start
