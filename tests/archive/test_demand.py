import pytest
import shapely

from foreshock.archive.demand import Demand, DemandSurge, SurgeRules
from foreshock.clock import VirtualClock
from foreshock.flow import Engine, FlowSpec, Registry, check

NOW = 1.7e9
KEY = ("scenes", "a")
TOWN = shapely.box(10.2, 45.2, 10.4, 45.4)


@pytest.fixture
def demand(tmp_path):
    with Demand(tmp_path / "demand.sqlite") as opened:
        yield opened


def test_requests_halve_each_hour_and_outlast_a_restart(tmp_path):
    for time in (NOW - 7200, NOW - 3600, NOW):
        with Demand(tmp_path / "demand.sqlite") as demand:
            demand.record(KEY, time)
            weights = demand.weights(NOW + 3600)
    assert weights == {KEY: pytest.approx(0.125 + 0.25 + 0.5)}


def test_a_surge_needs_more_than_the_usual_for_its_place(demand):
    rules = SurgeRules(min_requests=5, ratio=3)
    for minute in range(60, 0, -1):
        demand.record(KEY, NOW - 60 * minute, TOWN)
    assert demand.surges(NOW, rules) == []
    village = shapely.box(20.2, 45.2, 20.4, 45.4)
    for _ in range(5):
        demand.record(("scenes", "b"), NOW, village)
    (surge,) = demand.surges(NOW, rules)
    assert surge.area.equals(village)
    assert demand.surges(NOW + 700, rules) == []


def test_a_surge_is_seen_across_the_antimeridian(demand):
    for west in (179.5, -179.7) * 3:
        demand.record(("", str(west)), NOW, shapely.box(west, 0.1, west + 0.2, 0.3))
    assert len(demand.surges(NOW, SurgeRules(min_requests=6))) == 2
    demand.prune(NOW + 120)
    assert demand.weights(NOW) == {}
    assert demand.surges(NOW, SurgeRules(min_requests=1)) == []


def test_the_block_announces_a_surge_once_a_window(demand):
    spec = FlowSpec.model_validate({"blocks": {"surge": {"kind": "surge", "min_requests": 3}}})
    clock, times = VirtualClock(NOW), []
    with Engine(check(spec, Registry({"surge": DemandSurge})), clock, resources=[demand]) as engine:
        engine.tap("surge", lambda packet: times.append(packet.value.time - NOW))
        for _ in range(8):
            demand.record(KEY, clock.now(), TOWN)
            clock.advance(60)
            engine.step()
    assert times == [180]
