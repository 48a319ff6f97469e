"""The networks on which the solver is judged."""

from random import Random
from typing import Any

from foreshock.queueing import Model, Station
from foreshock.queueing.simulation.traffic import offered


def collectors(failure: float, repair: float | None, analysis: float) -> Model:
    collector = Station(
        arrival_rate=1,
        service_rate=4,
        failure_rate=failure,
        repair_rate=repair,
        next={"analysis": 0.8},
    )
    stations = {f"collector{number}": collector for number in (1, 2, 3)}
    stations["analysis"] = Station(service_rate=analysis, next={"access": 1})
    stations["access"] = Station(service_rate=5)
    return Model(stations=stations)


def reference_networks() -> dict[str, Model]:
    return {
        "reliable": collectors(0, None, 4),
        "short outages": collectors(0.1, 2, 4),
        "long outages": collectors(0.001, 0.02, 4),
        "long outages, slow analysis": collectors(0.001, 0.02, 3),
    }


def random_networks(count: int = 100, seed: int = 1) -> dict[str, Model]:
    return {f"random {seed}.{n}": random_network(seed * 1_000_000 + n) for n in range(count)}


def random_network(seed: int, size: int | None = None, unreliable: float = 0.35) -> Model:
    """3 to 12 stations at utilisation 0.2 to 0.85. The first always has rare, long outages."""
    random = Random(seed)
    shape = _topology(random, size or random.randint(3, 12))
    stations = {}
    for position, (name, load) in enumerate(offered(shape).items()):
        keys: dict[str, Any] = {
            "servers": random.choice([1, 1, 1, 1, 2, 3, 4]),
            "service_scv": random.choice([1.0, 1.0, 1.0, 1.0, 0.0, 0.5, 2.0]),
        }
        availability = 1.0
        if position == 0 or random.random() < unreliable:
            long = position == 0 or random.random() < 0.6
            missed = random.uniform(20, 100) if long else random.uniform(0.5, 5)  # Jobs an outage.
            availability = random.uniform(0.9, 0.99)
            keys["repair_rate"] = load.rate / missed
            keys["failure_rate"] = keys["repair_rate"] * (1 / availability - 1)
            keys["fails"] = random.choice(["anytime", "busy"])
        capacity = load.rate / random.uniform(0.2, 0.85)
        keys["service_rate"] = capacity / (keys["servers"] * availability)
        stations[name] = load.station.model_copy(update=keys)
    return Model(stations=stations)


def _topology(random: Random, size: int) -> Model:
    sources = random.randint(1, max(1, size // 3))
    weights: list[dict[int, float]] = [{} for _ in range(size)]
    for target in range(sources, size):
        for origin in random.sample(range(target), min(target, random.choice([1, 1, 2]))):
            weights[origin][target] = random.uniform(1, 3)
    stations = {}
    for origin, onward in enumerate(weights):
        back = random.uniform(0.05, 0.3) if random.random() < 0.15 else 0.0
        kept = random.uniform(0.7, 1) * (1 - back)
        shares = {f"s{to}": kept * weight / sum(onward.values()) for to, weight in onward.items()}
        if back:
            shares[f"s{random.randint(0, origin)}"] = back
        arrivals = random.uniform(0.5, 1.5) if origin < sources else 0.0
        stations[f"s{origin}"] = Station(arrival_rate=arrivals, service_rate=1, next=shares)
    return Model(stations=stations)
