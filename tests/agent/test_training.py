import json
from dataclasses import replace

import numpy as np
import pytest

from foreshock_codegen.agent import (
    Edge,
    Learning,
    generate_c,
    load_agent,
    rules_agent,
    save_agent,
    series_examples,
    stream_series,
    train_on_series,
)
from foreshock_codegen.agent.evaluation import average_precision
from foreshock_codegen.agent.fleet import streams_of
from foreshock_codegen.agent.formats import SIGNAL_BITS, to_float
from foreshock_codegen.agent.network import forward, zero_state
from foreshock_codegen.agent.quantize import dequantize
from foreshock_codegen.agent.reference import run_lstm
from foreshock_codegen.agent.streams import faulty_ages, run_fleet
from foreshock_codegen.errors import InputError
from tests.agent.node import valley

pytestmark = pytest.mark.native

SERIES, SENSORS = valley()
SPLIT = 2000


def train(series=SERIES, sensors=SENSORS, **changes):
    settings = {"horizon": 2, "train_until": SERIES.times[SPLIT], "hidden": 4, "updates": 120}
    return train_on_series(series, sensors, **settings | changes)


def skill(model, probability):
    """At b and c, the two sensors that have a leader to hear."""
    examples = series_examples(model, SERIES).scored_from(SPLIT)
    led = replace(examples, scored=examples.scored & np.array([False, True, True, False]))
    return average_precision(probability, led)


@pytest.fixture(scope="module")
def model():
    return train()


def test_it_finds_who_leads_and_beats_the_baseline(model):
    a, b, c, lone = ([leader.id for leader in node.leaders] for node in model.nodes)
    assert (a, b[0], c[0], lone) == ([], "a", "b", [])
    assert skill(model, stream_series(model, SERIES).probability) > 0.8
    assert model.report.agent.average_precision > 3 * model.report.own_level.average_precision


def test_faulty_links_cost_skill_by_degrees(model):
    streams, rng = streams_of(model, SERIES), np.random.default_rng(0)
    faulty = (replace(streams, ages=faulty_ages((3000, 4), rng, share)) for share in (0, 0.3, 1))
    skills = [skill(model, run_fleet(generate_c(model), each).probability) for each in faulty]
    assert skills[0] > skills[1] > skills[2] > 0.3 * skills[0]


def test_later_rows_change_neither_the_model_nor_earlier_predictions(model):
    values, shares = SERIES.values.copy(), []
    values[SPLIT:] = 20 - values[SPLIT:, ::-1]
    changed = replace(SERIES, values=values)
    assert train(changed, progress=shares.append) == model
    before, after = (stream_series(model, each).probability for each in (SERIES, changed))
    np.testing.assert_array_equal(before[:SPLIT], after[:SPLIT])
    assert (before[SPLIT:] != after[SPLIT:]).any()
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_a_mirrored_series_where_low_is_bad_gives_the_same_weights(model):
    sensors = [replace(each, onset=-each.onset, clear=-each.clear) for each in SENSORS]
    assert train(replace(SERIES, values=-SERIES.values), sensors).lstm == model.lstm


def test_declared_edges_are_kept_and_a_sensor_may_be_silent():
    values = SERIES.values.copy()
    values[:, 1] = np.nan
    model = train(replace(SERIES, values=values), edges=[Edge("lone", "a", 5), Edge("a", "c")])
    a, b, c, _ = ([(leader.id, leader.lag) for leader in node.leaders] for node in model.nodes)
    assert (a, b, c[0][0]) == ([("lone", 5)], [], "a")


def test_a_fleet_on_rules_learns_to_heed_its_leaders():
    def skill_with(learning):
        model = rules_agent(SENSORS, horizon=2, step_s=3600, learning=learning)
        return skill(model, stream_series(model, SERIES).probability)

    assert skill_with(Learning.OWN) > 2 * skill_with(Learning.OFF)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hidden": 0}, "hidden.*1 to"),
        ({"horizon": 0}, "horizon"),
        ({"train_until": 0}, "too few"),
        ({"edges": [Edge("a", "z")]}, "'z'"),
        ({"sensors": [replace(SENSORS[0], clear=7)]}, "must differ"),
    ],
)
def test_bad_settings_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        train(**changes)


def test_a_model_file_keeps_everything(model, tmp_path):
    save_agent(model, tmp_path / "agent.json")
    assert load_agent(tmp_path / "agent.json") == model


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.update(version=99), "version.*train the agent again"),
        (lambda data: data["nodes"].pop(0), "every leader"),
        (lambda data: data.update(threshold=70_000), "threshold"),
        (lambda data: data["lstm"]["head"].pop(), "head needs 4 weights"),
        (lambda data: data["lstm"]["units"][1].pop(), "4 rows of 12 weights"),
        (lambda data: data["lstm"]["units"][1][2].update(weights=[200] * 12), "weights"),
    ],
)
def test_a_damaged_model_file_is_refused(model, tmp_path, damage, message):
    data = json.loads(model.model_dump_json())
    damage(data)
    path = tmp_path / "agent.json"
    path.write_text(json.dumps(data))
    with pytest.raises(InputError, match=rf"(?s)agent\.json.*{message}"):
        load_agent(path)


def test_the_quantization_report_is_of_the_shipped_network_without_learning(model):
    examples, loss = series_examples(model, SERIES.head(SPLIT)), model.report.quantization
    run, network = run_lstm(model.lstm, examples.features), dequantize(model.lstm)
    inputs = to_float(examples.features.transpose(0, 2, 1), SIGNAL_BITS)
    hidden = forward(network, inputs, zero_state(network, len(SENSORS))).hidden[1:]
    error = np.abs(hidden - to_float(run.hidden.transpose(0, 2, 1), SIGNAL_BITS)).max()
    assert loss.arithmetic_error == pytest.approx(error, rel=0.01)
    assert loss.integer_average_precision == average_precision(run.probability, examples)


@pytest.mark.parametrize("calm", [slice(0, 1550), slice(1450, SPLIT)])
def test_a_calm_part_leaves_the_threshold_to_all_training_rows(calm, caplog):
    values = SERIES.values.copy()
    values[calm] = np.nanmedian(values, axis=0)
    model = train(replace(SERIES, values=values))
    assert "threshold comes from" in caplog.text
    assert not model.report.held_out
    assert stream_series(model, SERIES).warnings[SPLIT:].any()
