"""Warnings through resets, broken wires and outages."""

import numpy as np
import pytest

from foreshock.fleet.wire import messages
from tests.firmware.gauges import CALM_M, DOWN, FLOOD_M, STEP_MS, UP, feed, steady
from tests.firmware.network import EPOCH_MS, open_network, scattered_fleet, shaking
from tests.firmware.test_gauge import river, sent

pytestmark = pytest.mark.native

RISE = np.r_[steady(CALM_M, 4), np.linspace(CALM_M, FLOOD_M, 15), steady(CALM_M, 90)]


@pytest.mark.parametrize("tells_time", [True, False])
def test_a_leader_is_heard_after_a_reset_while_its_count_is_still_behind(tells_time):
    with river() as network:
        network.tells_time = tells_time
        feed(network.nodes, UP, steady(CALM_M, 85), steady(FLOOD_M, 20))
        network.run(50)
        network.nodes.reset(UP)
        network.run(47)
    assert network.health()[DOWN].onsets_heard == 1


def test_the_pin_falls_at_the_fourth_missing_step_and_returns_with_the_wire():
    metres = np.repeat([FLOOD_M, np.nan, FLOOD_M, np.nan, FLOOD_M], [10, 3, 2, 300, 5])
    pin = []
    with river() as network:
        feed(network.nodes, UP, metres)
        for _ in metres:
            network.run(STEP_MS / 1000)
            pin.append(bool(network.nodes.warning(UP)))
    assert pin[5:] == [True] * 14 + [False] * 297 + [True] * 4


@pytest.mark.parametrize("fault", ["dead line", "no time"])
def test_a_prediction_and_its_onset_arrive_after_a_fault_with_their_own_times(fault):
    with river() as network:
        feed(network.nodes, UP, RISE)
        network.tells_time = fault != "no time"
        network.run(3)
        network.unplugged = {UP} if fault == "dead line" else set()
        network.run(7)
        network.unplugged, network.tells_time = set(), True
        network.run(45)
    [prediction], [onset] = (sent(network, UP, k) for k in (messages.Prediction, messages.Onset))
    assert EPOCH_MS + 4000 < prediction.time_ms < onset.time_ms
    assert onset.time_ms - EPOCH_MS == pytest.approx(np.argmax(RISE >= 4) * STEP_MS, abs=50)


def test_warnings_in_an_outage_leave_room_for_picks():
    starts_s = range(20, 200, 30)
    with open_network(scattered_fleet(1)) as network:
        network.nodes.feed(0, shaking(260, *starts_s))
        network.run(15)
        network.unplugged = {0}
        network.run(170)
        network.unplugged = set()
        network.run(70)
    assert network.pick_times_s() == pytest.approx(list(starts_s), abs=0.2)
    assert len(network.of_kind(messages.Onset)) >= 4
