"""A sensor that runs off its nominal rate, on a whole node."""

import math

import pytest

from foreshock.fleet.wire.messages import Health, Pick, Shaking
from tests.clock.fleet import DriftingFleet
from tests.clock.support import EPOCH_MS

pytestmark = pytest.mark.native


@pytest.mark.parametrize("rate_hz", [120, 130])
def test_a_sensor_off_its_rate_gives_a_true_pick_and_velocity(rate_hz):
    fleet = DriftingFleet(1)
    [node] = fleet.nodes
    onset_ms, size_ug, taken = 70_003, 50_000, 0

    def feed():
        nonlocal taken
        while (at_ms := taken * 1000 / rate_hz) <= fleet.true_ms:
            since_s = max(0, at_ms - onset_ms) / 1000
            across = size_ug * min(1, since_s / 2) * math.sin(6 * math.pi * since_s)
            up = (
                10**6
                + fleet.rng.gauss(0, 100)
                + (size_ug * math.cos(10 * math.pi * since_s) if since_s else 0)
            )
            node.sample([round(across), 0, round(up)], fleet.true_ms - at_ms)
            taken += 1

    fleet.run(75, feed)
    assert fleet.last(Health, node).sample_rate_mhz / 1000 == pytest.approx(rate_hz, rel=5e-4)
    pick = fleet.last(Pick, node)
    assert abs(pick.time_ms - EPOCH_MS - onset_ms) <= pick.clock_error_ms < 60
    velocity_um_s = size_ug * 9.80665 / (6 * math.pi)
    assert fleet.last(Shaking, node).velocity_um_s == pytest.approx(velocity_um_s, rel=0.025)
