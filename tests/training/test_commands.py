import csv
import json
import re
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from foreshock.cli import app
from foreshock.training import study
from foreshock_codegen.agent import load_agent
from foreshock_codegen.errors import InputError

NAMES = ("spring", "<b>mill", "town")
ROWS, SPLIT, ONSET, CLEAR = 900, 600, 5, 2
TIMES = [
    f"{datetime(2024, 3, 1, tzinfo=UTC) + timedelta(hours=row):%d.%m.%Y %H:%M}"
    for row in range(ROWS)
]


def floods():
    """Each gauge sees the one above it two hours later."""
    rng = np.random.default_rng(0)
    rain = (rng.random(ROWS + 4) < 0.04) * rng.uniform(6, 12, ROWS + 4)
    flow = np.convolve(rain, 0.6 ** np.arange(12))
    gauges = np.stack([flow[lead : lead + ROWS] for lead in (4, 2, 0)], axis=1)
    return (gauges + rng.normal(0, 0.1, gauges.shape)).round(2)


def save_series(values):
    with Path("flow.csv").open("w", newline="") as file:
        rows = ([time, *row] for time, row in zip(TIMES, values, strict=True))
        csv.writer(file).writerows([["Date", *NAMES], *rows])


@pytest.fixture(autouse=True)
def river(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(study, "train_on_series", partial(study.train_on_series, updates=200))
    save_series(floods())
    rows = (f"{name},48.{i},11,{ONSET},{CLEAR}\n" for i, name in enumerate(NAMES))
    (tmp_path / "sensors.csv").write_text("id,lat,lon,onset,clear\n" + "".join(rows))


def agent(command, *options):
    common = ["flow.csv", "--sensors", "sensors.csv", "--horizon", "2", "--json"]
    arguments = ["agent", command, *common, "--test-from", TIMES[SPLIT], *options]
    return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)


def predictions(folder):
    agent("evaluate", "--predictions", "out.csv")
    return list(csv.reader((folder / "out.csv").read_text().splitlines()))


def test_train_writes_a_model_and_a_report_that_stands_alone(tmp_path):
    result = agent("train", "-o", "made/river.json")
    with_neighbours, alone, baseline = (each["average_precision"] for each in result["scores"])
    assert with_neighbours > 2 * max(alone, baseline)
    mill = load_agent(tmp_path / "made/river.json").nodes[1]
    assert mill.leaders[0].id == "spring"
    page = (tmp_path / "made/river.html").read_text()
    assert f"{with_neighbours:.3f}" in page
    assert "&lt;b&gt;mill" in page
    assert "<b>" not in page
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * 4


def test_predictions_have_the_series_shape_and_ignore_later_rows(tmp_path):
    before = predictions(tmp_path)
    assert before[0] == ["Date", *NAMES]
    assert [row[0] for row in before[1:]] == TIMES
    assert all(0 <= float(cell) <= 1 for row in before[1:] for cell in row[1:])
    changed = floods()
    changed[SPLIT + 10 :] = changed[: SPLIT + 9 : -1].copy()
    save_series(changed)
    after = predictions(tmp_path)
    assert after[: SPLIT + 11] == before[: SPLIT + 11]
    assert after != before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--test-from", "2020-01-01"), "no rows to train"),
        (("--test-from", "2030-01-01"), "no rows to test"),
        (("--test-from", "soon"), '--test-from: "soon" is not a time'),
        (("--test-from", TIMES[2]), "flow.csv: .*too few"),
        (("--step", "nan"), "--step"),
        (("-o", "flow.csv"), "named twice"),
        (("-o", "."), "is a folder"),
    ],
)
def test_options_that_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        agent("train", *options)


def test_compile_prints_both_errors_and_the_model_keeps_its_learning(tmp_path):
    agent("train", "-o", "m.json", "--no-neighbours", "--learning", "shared")
    model = load_agent(tmp_path / "m.json")
    assert {node.site.learning.name for node in model.nodes} == {"SHARED"}
    said = " ".join(
        CliRunner().invoke(app, ["agent", "compile", "m.json", "-o", "c"]).stdout.split()
    )
    loss = model.report.quantization
    assert re.search(f"{loss.arithmetic_error:.2g} at most[a-z ,]* same int8 weights", said)
    assert re.search(f"{loss.total_error:.2g} at most[a-z ,]* before rounding", said)


def test_a_constant_sensor_gets_zeros(tmp_path):
    values = floods()
    values[:, 1] = 3
    save_series(values)
    sensors = tmp_path / "sensors.csv"
    sensors.write_text(sensors.read_text().replace(f",{ONSET},{CLEAR}", ",,"))
    header, *rows = predictions(tmp_path)
    assert header == ["Date", *NAMES]
    assert np.array([row[1:] for row in rows], float).any(axis=0).tolist() == [True, False, True]


def test_training_rows_without_a_surge_give_the_rules(tmp_path):
    values = floods()
    values[:SPLIT] /= 10
    save_series(values)
    assert agent("train", "-o", "m.json")["scores"][0]["onsets_warned"] is not None
    assert load_agent(tmp_path / "m.json").report is None
    assert "that of the rules" in (tmp_path / "m.html").read_text()
    assert agent("evaluate", "--learning", "off")["scores"] != agent("evaluate")["scores"]
