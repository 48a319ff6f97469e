import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreshock.quakes.agent_training import level_of, synthetic_streams
from foreshock_codegen.agent import Levels
from foreshock_codegen.agent.features import features_of
from foreshock_codegen.agent.reference import run_lstm
from foreshock_codegen.agent.surges import onsets_of, surges_of, warnings_of
from tests.agent.helpers import LEVELS, CAgent, stream_of

pytestmark = pytest.mark.native

QUIET = level_of(100e-6)
int16 = st.integers(-32768, 32767) | st.sampled_from([-32768, 32767]) | st.integers(2500, 3600)


@pytest.fixture(scope="module")
def c_agent(quake_agent):
    return CAgent(quake_agent.lstm, quake_agent.threshold)


def assert_agrees_with_python(c_agent, model, streams, levels):
    features = features_of(streams, levels.onset)
    surging = surges_of(streams.level, levels)
    probability = run_lstm(model.lstm, features).probability
    warnings = warnings_of(probability, surging, model.threshold)
    expected = (onsets_of(surging), warnings, np.where(surging, 0, probability), features)
    for node in range(streams.level.shape[1]):
        for found, wanted in zip(c_agent.run(streams, levels, node), expected, strict=True):
            np.testing.assert_array_equal(found, wanted[:, node])
    return warnings


def test_node_and_trainer_agree_on_earthquakes(c_agent, quake_agent):
    streams = synthetic_streams(12, LEVELS, np.random.default_rng(99))
    assert assert_agrees_with_python(c_agent, quake_agent, streams, LEVELS).sum() > 20


@given(
    st.lists(int16, min_size=30, max_size=30),
    st.lists(st.tuples(st.integers(0, 29), st.integers(0, 2), int16)),
    st.tuples(int16, int16),
)
def test_node_and_trainer_agree_on_any_input(c_agent, quake_agent, series, messages, bounds):
    levels = Levels(max(bounds), min(bounds))
    assert_agrees_with_python(c_agent, quake_agent, stream_of(series, messages), levels)


def test_a_surge_lasts_until_the_level_is_below_the_clear_level(c_agent):
    outcomes = c_agent.run(stream_of([3399, 3400, 2950, 3500, 2949, 3399, 3400]), LEVELS)
    assert outcomes.onset.tolist() == [0, 1, 0, 0, 0, 0, 1]


def test_each_approach_warns_once_before_its_onset(c_agent):
    approach = [QUIET] * 200 + list(range(2400, 3400, 50)) + [4000] * 20
    outcomes = c_agent.run(stream_of(approach * 2), LEVELS)
    onsets, warnings = np.flatnonzero(outcomes.onset), np.flatnonzero(outcomes.warning)
    assert onsets.tolist() == [220, 460]
    assert len(warnings) == 2
    assert np.all((onsets - warnings > 0) & (onsets - warnings <= 20))


def test_leaders_raise_the_prediction_and_are_forgotten(c_agent):
    levels = [QUIET] * 1000
    alone = c_agent.run(stream_of(levels), LEVELS)
    told = c_agent.run(stream_of(levels, [(100, 2, 3800), (102, 1, 3800), (104, 0, 3800)]), LEVELS)
    assert told.probability[105] > 10 * int(alone.probability[105])
    np.testing.assert_array_equal(told.features[300:], alone.features[300:])


@pytest.mark.parametrize("noise_g", [0, 20e-6, 500e-6])
def test_three_quiet_hours_raise_no_warning(c_agent, noise_g):
    levels = level_of(noise_g) + np.random.default_rng(0).normal(0, 70, 43_200)
    assert not c_agent.run(stream_of(levels.clip(0)), LEVELS).warning.any()


def test_weights_of_another_version_predict_nothing_but_onsets_go_on(c_agent):
    outcomes = c_agent.run(stream_of([QUIET] * 20 + list(range(2400, 3500, 50))), LEVELS, version=2)
    assert outcomes.onset.sum() == 1
    assert not outcomes.warning.any()
    assert not outcomes.probability.any()
