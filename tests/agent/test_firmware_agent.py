from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreshock_codegen.agent import Learning, Scale, generate_c, rules_agent
from foreshock_codegen.agent.reference import run_lstm
from foreshock_codegen.agent.rules import rules_site
from foreshock_codegen.agent.site import MISSING, SITE_WORDS
from foreshock_codegen.agent.streams import NOTHING, faulty_ages, run_fleet, trace
from foreshock_codegen.agent.surges import warnings_of
from tests.agent.node import (
    CALM,
    END,
    LEVEL,
    NONE,
    ONSET,
    SITE,
    CAgent,
    load_agent_library,
    streams_from,
    valley,
)

pytestmark = pytest.mark.native

int16 = st.integers(-32768, 32767) | st.sampled_from([-32768, 32767]) | st.integers(-600, 600)
SUDDEN = [CALM] * 8 + [-700, -700, 300]
"""An approach that the rules think harmless."""


def site_with(**changes):
    return rules_site(SITE).model_copy(update=changes)


@pytest.fixture(scope="module")
def rules():
    return rules_agent(valley()[1], horizon=2, step_s=3600)


@pytest.fixture(scope="module")
def library(rules):
    return load_agent_library(rules)


def test_an_agent_fits_its_memory(library):
    assert library.lib.agent_size <= 384


@pytest.mark.parametrize("sign", [1, -1])
def test_a_surge_lasts_until_the_level_is_past_the_clear_level(library, sign):
    agent = CAgent(library, site_with(clear_level=-512 * sign))
    levels = [sign * level for level in (-1, 0, -512, 100, -513, -1, 0)]
    assert agent.run(levels).kind.tolist() == [LEVEL, ONSET, LEVEL, LEVEL, END, LEVEL, ONSET]


@given(st.lists(st.integers(0, 40), min_size=1, max_size=30), st.permutations([1.1, 2.7]))
def test_levels_surge_exactly_where_the_values_do(tenths, bounds):
    scale, values = Scale(onset=bounds[0], clear=bounds[1]), np.array(tenths) / 10
    expected = [False]
    for value in values:
        bar = scale.clear if expected[-1] else scale.onset
        expected.append(value >= bar if scale.onset > scale.clear else value <= bar)
    streams = streams_from(scale.levels(values), site=scale.site(1, Learning.OFF))
    assert trace(streams).surging.ravel().tolist() == expected[1:]


def test_news_needs_a_change_beyond_the_dead_band_or_a_heartbeat(library):
    agent = CAgent(library, site_with(dead_band=20, heartbeat=5))
    kinds = agent.run([-10, -20, -30, -40] + [-40] * 6 + [MISSING] * 6 + [-40]).kind
    assert np.flatnonzero(kinds != NONE).tolist() == [0, 3, 8, 16]


def test_repeated_and_overtaken_news_is_ignored_but_a_restart_is_not(library):
    agent = CAgent(library)
    steps = [65534, 65534, 1, 65535, 2, 900, 0]
    assert [agent.hear(0, step, 0) for step in steps] == [1, 0, 1, 0, 1, 1, 0]
    assert not agent.hear(3, 5, 0)
    assert [agent.hear(0, step, 0, boot=7) for step in (0, 1, 0)] == [1, 1, 0]
    assert not agent.hear(0, 901, 0)


def test_old_news_stays_old_in_a_silence_until_the_count_may_have_wrapped(library):
    agent = CAgent(library)
    assert [agent.hear(0, step, 0) for step in (100, 130, 100)] == [1, 1, 0]
    agent.run([CALM] * 1023)
    assert not agent.hear(0, 100, 0)
    agent.step(CALM)
    assert agent.hear(0, 100, 0)


def test_terms_are_the_gaps_and_rises_that_they_claim_to_be():
    rng = np.random.default_rng(0)
    own, leader = rng.integers(-1500, 500, (2, 50))
    site = site_with(dead_band=0, usual_gaps=(70, 0, 0))
    terms = trace(streams_from(own, leader, site=site)).terms[1:, 0]
    expected = [own[1:], np.diff(own), (leader - own - 70)[1:], np.diff(leader)]
    np.testing.assert_array_equal(terms.T, expected + [[0] * 49] * 4)


def test_a_dead_leader_fades_until_it_is_as_if_there_were_none():
    own, leader = [CALM] * 80, [400] * 80
    ages = np.zeros((80, 2, 3), np.int8)
    ages[20:] = NOTHING
    led = trace(streams_from(own, leader, ages=ages))
    assert np.all(np.diff(led.terms[:, 0, 2]) <= 0)
    assert len(set(led.terms[:, 0, 2])) > 10
    np.testing.assert_array_equal(led.inputs[60:, 0], trace(streams_from(own)).inputs[60:, 0])


def test_a_node_computes_what_training_saw(quake_agent):
    rng = np.random.default_rng(1)
    levels = (rng.normal(0, 60, (4, 600)).cumsum(axis=1) % 2000 - 1700).astype(int)
    levels[:, 1:][rng.random((4, 599)) < 0.05] = MISSING
    streams = streams_from(*levels, site=site_with(learning=Learning.OFF, lags=(1, 3, 8)))
    streams = replace(streams, ages=faulty_ages(streams.level.shape, rng, 0.6))
    run, seen = run_fleet(generate_c(quake_agent), streams), trace(streams)
    expected = np.where(seen.surging, 0, run_lstm(quake_agent.lstm, seen.inputs).probability)
    np.testing.assert_allclose(run.probability, expected, rtol=0.01, atol=4)
    warnings = warnings_of(run.probability, seen.surging, quake_agent.threshold)
    np.testing.assert_array_equal(run.warnings, warnings)
    assert warnings.any()


@given(
    st.lists(int16, min_size=SITE_WORDS, max_size=SITE_WORDS),
    st.lists(st.tuples(int16, int16, st.integers(0, 3)), max_size=30),
)
def test_no_site_level_or_news_can_spoil_what_is_saved(library, words, steps):
    site = SimpleNamespace(words=lambda: words)
    agent = CAgent(library, site)
    for step, (level, height, verdict) in enumerate(steps):
        agent.hear(step % 3, step, height, verdict)
        agent.step(level)
    assert CAgent(library, site).restore(agent.save())


def test_rules_warn_of_a_high_level_and_of_a_fast_rise(library):
    def warns(levels):
        return CAgent(library, site_with(learning=Learning.OFF)).run(levels).warning.sum()

    assert warns([CALM] * 5 + [-1000, -500]) == 1
    assert warns(range(CALM, 0, 5)) == 1
    assert warns(range(CALM, -500, 5)) == 0


def test_learning_improves_on_the_rules_and_outlives_a_reset(library):
    agent = CAgent(library, site_with())
    first = agent.run(SUDDEN).probability
    assert not agent.worth_saving()
    agent.run(SUDDEN * 200)
    assert agent.worth_saving()
    block = agent.save()
    assert not agent.worth_saving()

    reborn = CAgent(library, site_with())
    assert reborn.restore(block)
    later = reborn.run(SUDDEN).probability
    assert later[9] > 5 * first[9]
    assert later[9] > 3 * later[5]


def test_a_damaged_or_foreign_block_is_refused(library):
    agent = CAgent(library)
    block = agent.save()
    for place in range(len(block)):
        assert not agent.restore(block[:place] + bytes([block[place] ^ 16]) + block[place + 1 :])
    assert not agent.restore(block[:-1])
    assert not CAgent(library, site_with(onset_level=9)).restore(block)


def test_it_falls_back_when_what_it_learned_does_harm(rules):
    def run(levels, learning):
        return run_fleet(generate_c(rules), streams_from(levels, site=site_with(learning=learning)))

    assert run(SUDDEN * 200, Learning.OWN).fallbacks == 0
    changed = SUDDEN * 200 + [*SUDDEN[:-1], CALM] * 10
    tuned, shipped = run(changed, Learning.OWN), run(changed, Learning.OFF)
    assert tuned.fallbacks == 1
    assert tuned.probability[-2] <= shipped.probability[-2]


def test_a_gap_within_the_horizon_teaches_nothing(library):
    agent = CAgent(library)
    before = agent.save()
    agent.run([-100, MISSING, 200] * 20)
    assert agent.save() == before


@pytest.mark.parametrize(("learning", "shares"), [(Learning.OWN, False), (Learning.SHARED, True)])
def test_precedents_pass_between_nodes_only_if_asked(library, learning, shares):
    sender, hearer = (CAgent(library, site_with(learning=learning)) for _ in range(2))
    verdicts = sender.run([-50] * 5 + [100] * 3).verdict
    assert set(verdicts) == ({0, 1, 2} if shares else {0})
    before = hearer.save()
    hearer.hear(0, 1, 0, verdict=2)
    assert (hearer.save() != before) == shares


def test_foreign_weights_predict_nothing_but_news_goes_on(library):
    blank = library.ffi.new("uint64_t[1024]")
    steps = CAgent(library, weights=blank).run(range(CALM, 100, 50))
    assert (steps.kind == ONSET).sum() == 1
    assert not steps.probability.any()
