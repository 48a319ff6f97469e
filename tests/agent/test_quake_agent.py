import math

import numpy as np
import pytest

from foreshock.quakes import agent_training
from foreshock.quakes.agent_training import (
    level_of,
    quake_site,
    synthetic_streams,
    train_quake_agent,
)
from foreshock_codegen import agent
from foreshock_codegen.agent.streams import run_fleet
from foreshock_codegen.errors import InputError
from tests.agent.node import streams_from


@pytest.mark.parametrize(
    ("acceleration_g", "level"), [(0, 0), (1e-7, 0), (2e-6, 256), (0.01, 3402), (1, 5102)]
)
def test_levels_are_256_to_the_octave(acceleration_g, level):
    assert level_of(acceleration_g) == level


def test_it_beats_both_baselines_on_held_out_networks(quake_agent):
    report = quake_agent.report
    assert report.onsets > 500
    for baseline in (report.own_level, report.relay):
        assert report.agent.average_precision > 1.25 * baseline.average_precision
    assert report.agent.median_lead_s >= 1
    assert report.agent.false_warnings < report.own_level.false_warnings


@pytest.mark.native
@pytest.mark.parametrize("noise_g", [0, 20e-6, 500e-6])
def test_three_quiet_hours_raise_no_warning_and_little_news(quake_agent, noise_g):
    levels = level_of(noise_g) + np.random.default_rng(0).normal(0, 70, (4, 43_200))
    run = run_fleet(agent.generate_c(quake_agent), streams_from(*levels.clip(0), site=quake_site()))
    assert not run.warnings.any()
    assert run.sent.mean() < 0.04


@pytest.mark.native
def test_earthquakes_make_news_in_few_steps(quake_agent):
    streams = synthetic_streams(20, quake_site(), np.random.default_rng(99))
    assert run_fleet(agent.generate_c(quake_agent), streams).sent.mean() < 0.15


def test_it_keeps_to_its_budgets(quake_agent):
    report = quake_agent.report
    assert 16 * 4 * 24 < report.footprint.flash_bytes <= 4096
    assert report.footprint.ram_bytes <= 256
    assert report.quantization.arithmetic_error < 0.002
    loss = report.quantization
    assert loss.integer_average_precision > loss.float_average_precision - 0.005


def test_it_trains_again_only_for_other_settings_or_code(quake_agent, monkeypatch, tmp_path):
    trainings, shares = [], []
    monkeypatch.setenv("FORESHOCK_CACHE", str(tmp_path))
    monkeypatch.setattr(agent_training, "_NETWORKS", (1, 1, 1))
    monkeypatch.setattr(
        agent, "train_agent", lambda *_, **how: trainings.append(how) or quake_agent
    )

    train_quake_agent()
    assert train_quake_agent(progress=shares.append) == quake_agent
    assert (len(trainings), shares) == (1, [1.0])

    changes = {"onset_g": 0.02, "clear_g": 0.001, "horizon_s": 2, "hidden": 8, "seed": 1}
    for name, value in changes.items():
        train_quake_agent(**{name: value})
    monkeypatch.setattr(agent_training, "_training_code", lambda: [b"edited"])
    train_quake_agent()
    assert len(trainings) == 2 + len(changes)


@pytest.mark.parametrize(
    ("name", "value"),
    [("onset_g", 5), ("onset_g", math.nan), ("clear_g", 0.02), ("horizon_s", 0), ("seed", -1)],
)
def test_settings_out_of_range_are_refused_by_name(name, value):
    with pytest.raises(InputError, match=f"{name}.*Use a value from"):
        train_quake_agent(**{name: value})
