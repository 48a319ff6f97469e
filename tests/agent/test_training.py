import json

import numpy as np
import pytest

from foreshock_codegen.agent import Levels, Streams, generate_c, load_agent, save_agent, train_agent
from foreshock_codegen.errors import InputError
from tests.agent.helpers import LEVELS


def echoes(seed, nodes=60):
    """Each node surges out of a flat level, 3 steps after its second leader's message."""
    rng = np.random.default_rng(seed)
    level = rng.integers(1900, 2100, (80, nodes))
    heard = np.zeros((80, nodes, 3), bool)
    step, node = rng.integers(5, 65, nodes), np.arange(nodes)
    heard[step, node, 1] = heard[rng.permutation(step), node, 0] = True
    level[step + 3, node] = 4000
    return Streams(level, heard, heard * 3600)


def train(**changes):
    settings = {"levels": LEVELS, "step_ms": 1000, "horizon_steps": 3, "hidden": 4, "updates": 150}
    return train_agent(echoes(0), echoes(1), echoes(2), **settings | changes)


@pytest.fixture(scope="module")
def model():
    return train()


def test_it_learns_which_leader_matters(model):
    report = model.report
    assert report.onsets == 60
    assert report.agent.average_precision > 0.95
    assert report.agent.median_lead_s == 3
    assert report.own_level.average_precision < 0.1
    assert 0.3 < report.relay.average_precision < 0.7


def test_the_seed_decides_the_model_and_progress_runs_to_one(model):
    shares = []
    assert generate_c(train(progress=shares.append)) == generate_c(model)
    assert train(seed=1).lstm != model.lstm
    assert shares == sorted(shares)
    assert 0 < shares[0] < 0.01
    assert shares[-1] == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hidden": 0}, "hidden.*1 to 64"),
        ({"hidden": 65}, "hidden.*1 to 64"),
        ({"horizon_steps": 0}, "horizon_steps"),
        ({"levels": Levels(3000, 3001)}, "no higher than the onset"),
        ({"levels": Levels(5000, 3000)}, "no onset to predict"),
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
        (lambda data: data.update(version=2), "version.*train the agent again"),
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
