"""Gauges and their agents against Mosquitto."""

import numpy as np
import pytest

from foreshock.emulate.simulator import Simulator, load_core
from foreshock.fleet.wire import messages
from foreshock_codegen.agent.fleet import stream_series
from foreshock_codegen.agent.series import Series
from foreshock_codegen.agent.site import Learning
from foreshock_codegen.errors import ForeshockError
from tests.firmware import gauges
from tests.firmware.gauges import CALM_M, COUNT_M, DOWN, FLOOD_M, IDS, STEP_MS, UP, feed, steady
from tests.firmware.network import EPOCH_MS, open_network

pytestmark = pytest.mark.native


def river(boot_ms=0, **changes):
    settings = [gauges.settings(node, **changes) for node in (UP, DOWN)]
    return open_network(gauges.fleet(), boot_ms, settings, gauges.sources())


def sent(network, node, kind):
    return [message for sender, message in network.of_kind(kind) if sender == IDS[node]]


def readings(network, node=UP, step_ms=STEP_MS):
    """By step since the start; NaN where missing."""
    return {
        (each.time_ms - EPOCH_MS) / step_ms: each.value_e6 / 1e6 if each.valid else np.nan
        for each in sent(network, node, messages.Reading)
    }


@pytest.mark.parametrize("boot_ms", [0, 2**32 - 3033])
def test_each_step_is_reported_in_units_and_utc_or_as_missing(boot_ms):
    metres = np.random.default_rng(0).uniform(0.6, 5.9, 40)
    metres[[10, 20, 21]] = np.nan, 0.4, 6.2
    with river(boot_ms) as network:
        feed(network.nodes, UP, metres)
        network.run(9)
    metres[[20, 21]] = np.nan
    found = readings(network)
    assert [found[step] for step in range(5, 40)] == pytest.approx(
        metres[5:], abs=COUNT_M / 2 + 1e-5, nan_ok=True
    )


def test_a_step_is_the_mean_of_what_was_in_range_on_a_falling_calibration():
    with river(step_ms=10_000, reading_at=lambda volts: 5e6 - 3e6 * volts) as network:
        network.nodes.feed_volts(UP, np.tile([1.1, 2.2, 2.2, 0, 1.1], 4), 1000)
        network.nodes.feed_volts(UP, np.tile([1.1, 0, 0, 0, 1.1], 2), 1000)
        network.run(31)
    found = readings(network, step_ms=10_000)
    assert found[1] == pytest.approx(5e6 - 3e6 * 1.65, abs=3e6 * 0.005)
    assert np.isnan(found[2])


def test_readings_outlast_a_dead_line():
    with river(step_ms=2000) as network:
        feed(network.nodes, UP, steady(CALM_M, 100))
        network.run(5)
        network.unplugged = {UP}
        network.run(25)
        network.unplugged = set()
        network.run(50)
    assert set(readings(network, step_ms=2000)) >= set(range(1, 39))


@pytest.mark.parametrize(
    "changes",
    [{"step_ms": 99}, {"step_ms": 2**31}, {"low_uv": 3_000_000}, {"low_value_e6": -(2**63)}],
)
def test_settings_that_cannot_work_are_refused(changes):
    with pytest.raises(ForeshockError, match="refused its settings"):
        Simulator(load_core(gauges.sources()), [gauges.settings(UP, **changes)])


@pytest.mark.parametrize("warning_pin", [0, 1])
def test_a_rise_is_predicted_when_the_host_predicts_it_and_drives_the_pin(warning_pin):
    metres = np.r_[steady(CALM_M, 4), np.linspace(CALM_M, FLOOD_M, 15), steady(CALM_M, 3)]
    pin = []
    with river(warning_pin=warning_pin) as network:
        feed(network.nodes, UP, metres)
        for _ in metres:
            network.run(STEP_MS / 1000)
            pin.append(network.nodes.warning(UP))
    series = Series(np.arange(len(metres)) * STEP_MS / 1000, ("up",), metres[:, None])
    [expected] = np.flatnonzero(stream_series(gauges.model(), series).warnings[:, UP])
    [prediction], [onset] = (sent(network, UP, k) for k in (messages.Prediction, messages.Onset))
    assert prediction.time_ms == EPOCH_MS + expected * STEP_MS < onset.time_ms
    assert onset.time_ms == EPOCH_MS + np.argmax(metres >= 4) * STEP_MS
    # A step's prediction is made halfway through the next.
    assert np.flatnonzero(pin).tolist() == (list(range(expected + 1, 36)) if warning_pin else [])


def test_the_pin_needs_no_gateway():
    with river() as network:
        network.tells_time = False
        feed(network.nodes, UP, steady(CALM_M, 2), steady(FLOOD_M, 2))
        network.run(3)
        assert network.nodes.warning(UP)
    assert not readings(network)


def test_a_follower_hears_all_the_news_and_outlives_its_leader():
    with river() as network:
        feed(network.nodes, UP, steady(CALM_M, 4), gauges.flash_floods(2), steady(np.nan, 9))
        feed(network.nodes, DOWN, steady(CALM_M, 20), np.linspace(CALM_M, FLOOD_M, 15))
        network.run(12)
        network.unplugged = {UP}
        network.run(12)
    up, down = network.health()
    assert down.onsets_heard == 2
    assert down.news_heard >= up.news_told - 1 >= 3  # The first came before the ring had formed.
    [prediction], [onset] = (sent(network, DOWN, k) for k in (messages.Prediction, messages.Onset))
    assert prediction.time_ms < onset.time_ms


@pytest.mark.parametrize("learning", [Learning.OWN, Learning.SHARED])
def test_a_calm_follower_learns_from_its_leader_only_if_asked_to(learning):
    flood = np.r_[np.linspace(3.2, 3.6, 6), FLOOD_M, CALM_M]
    with river(site={"learning": learning}) as network:
        feed(network.nodes, UP, np.tile(flood, 20))
        network.run(22)
    assert (network.health()[DOWN].saves > 0) == (learning == Learning.SHARED)


def test_learning_survives_a_reset():
    with river() as network:
        # A long calm would rightly undo the lesson, so there is only a short one, after the reset.
        after = steady(np.nan, 4.4), steady(CALM_M, 1.2), steady(np.nan, 20)
        feed(network.nodes, UP, gauges.flash_floods(8), *after)
        feed(network.nodes, DOWN, steady(CALM_M, 8), *after)
        network.run(12)
        for node in (UP, DOWN):
            network.nodes.reset(node)
        network.run(11)
    taught, untaught = network.health()
    assert (taught.restored, untaught.restored) == (1, 0)
    assert taught.probability > 10 * untaught.probability > 0
