"""Where whole nodes get their time from."""

import pytest

from foreshock.fleet.wire.messages import Health
from tests.clock.fleet import DriftingFleet

pytestmark = pytest.mark.native

NOWHERE, GATEWAY, GNSS, PEER = range(4)


def sources(fleet):
    return [fleet.last(Health, node).time_source for node in fleet.nodes]


def assert_all_honest(fleet, within_ms):
    for node in fleet.nodes:
        assert abs(node.off_by_ms) <= node.error_ms <= within_ms


def test_peers_are_left_alone_while_the_gateway_answers():
    fleet = DriftingFleet(3)
    fleet.run(200)
    assert sources(fleet) == [GATEWAY] * 3
    assert_all_honest(fleet, 60)
    assert fleet.time_frames[True] == 0


def test_one_receiver_keeps_a_fleet_that_never_had_a_gateway():
    fleet = DriftingFleet(8)
    fleet.gateway_off_by_ms = None
    receiver = fleet.receiver(fleet.nodes[0])
    fleet.run(400, receiver)
    before = fleet.time_frames[True]
    fleet.run(400, receiver)
    assert sources(fleet) == [GNSS] + [PEER] * 7
    assert_all_honest(fleet, 200)
    assert fleet.nodes[0].error_ms <= 3
    assert (fleet.time_frames[True] - before) / 8 / 400 < 0.03
    drift_ppm = fleet.last(Health, fleet.nodes[0]).drift_ppb / 1000
    assert drift_ppm == pytest.approx(-fleet.nodes[0].local.ppm, abs=3)


def test_a_fleet_with_no_source_admits_it():
    fleet = DriftingFleet(3)
    fleet.gateway_off_by_ms = None
    fleet.run(60)
    assert sources(fleet) == [NOWHERE] * 3
    assert fleet.last(Health, fleet.nodes[0]).clock_error_ms == 0xFFFF


@pytest.mark.parametrize("step_ms", [-3_600_000, 500, 3_600_000])
def test_nodes_follow_a_gateway_whose_clock_is_set(step_ms):
    fleet = DriftingFleet(2)
    fleet.run(10)
    fleet.gateway_off_by_ms = step_ms
    fleet.run(30)
    assert [node.off_by_ms for node in fleet.nodes] == pytest.approx([step_ms] * 2, abs=30)


def test_a_pulse_overrules_the_gateway_which_takes_over_when_it_stops():
    fleet = DriftingFleet(1)
    [node] = fleet.nodes
    fleet.gateway_off_by_ms = 700
    fleet.run(30, fleet.receiver(node))
    assert_all_honest(fleet, 3)
    fleet.run(100)
    assert node.off_by_ms == pytest.approx(700, abs=30)


def test_a_receiver_without_a_pulse_gives_half_a_second():
    fleet = DriftingFleet(1)
    fleet.gateway_off_by_ms = None
    fleet.run(5, fleet.receiver(fleet.nodes[0], has_pulse=False))
    assert_all_honest(fleet, 505)


@pytest.mark.parametrize("fault", ["spike", "late sentence", "wrong date"])
def test_one_bad_second_from_the_receiver_does_not_move_the_clock(fault):
    fleet = DriftingFleet(1)
    [node] = fleet.nodes
    receiver = fleet.receiver(node)

    def faulty():
        if fleet.true_ms == 5100 and fault == "spike":
            node.pulse()
        elif fleet.true_ms == 5100:
            node.sentence(4000 if fault == "late sentence" else 10**9)
        receiver()
        assert_all_honest(fleet, 3)

    fleet.run(4, receiver)
    fleet.run(5, faulty)


def test_a_fix_moves_the_node_unless_it_is_only_wander_or_impossible():
    fleet = DriftingFleet(1)
    [node] = fleet.nodes
    lat, lon = node.place
    east = (0, 1_799_999_999)
    for told, kept in [
        ((lat + 1000, lon - 1000), (lat, lon)),
        ((900_000_001, 0), (lat, lon)),
        (east, east),
        ((0, -1_799_999_999), east),
    ]:
        node.sentence(fleet.true_ms, told)
        fleet.run(11)
        health = fleet.last(Health, node)
        assert (health.lat_e7, health.lon_e7) == kept
