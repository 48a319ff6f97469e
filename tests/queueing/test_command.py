import json

import pytest
from typer.testing import CliRunner

from foreshock.cli.queue import app
from foreshock_codegen.errors import InputError

MODEL = """
[stations.collector]
arrival_rate = 1.0
service_rate = 4.0
failure_rate = 0.001
repair_rate = 0.02
fails = "anytime"
next = { analysis = 0.8 }

[stations.analysis]
service_rate = 5
"""


@pytest.fixture
def run(tmp_path):
    def run(text, *options):
        path = tmp_path / "model.toml"
        path.write_text(text)
        result = CliRunner().invoke(app, ["solve", str(path), *options], catch_exceptions=False)
        assert result.exit_code == 0
        return result.stdout

    return run


def test_json_has_the_published_fields(run):
    answer = json.loads(run(MODEL, "--json"))
    shared = {"rate", "in_system", "time_in_system", "method"}
    assert answer["stable"] is True
    assert answer["network"].keys() >= shared
    collector, analysis = answer["stations"].values()
    assert collector.keys() >= shared | {"p_empty", "in_queue", "time_in_queue"}
    assert collector["in_system"] == pytest.approx(3.584342)
    assert analysis["method"].startswith("approximate")


def test_an_unstable_model_names_its_stations(run):
    overloaded = MODEL.replace("service_rate = 5", "service_rate = 0.8")
    answer = json.loads(run(overloaded, "--json"))
    assert (answer["stable"], answer["unstable"]) == (False, ["analysis"])
    assert "without end at analysis" in run(overloaded)


def test_names_are_printed_as_written(run):
    text = run('[stations."[/bold]"]\narrival_rate = 1\nservice_rate = 4')
    assert "Bottleneck: [/bold], which saturates at 4 times" in text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.8", "1.2", r"stations\.collector\.next\.analysis"),
        ("0.8", "0.8, collector = 0.3", r"stations\.collector\.next: .* add up to 1\.1"),
        ("analysis = ", "analisis = ", r"collector\.next\.analisis.*Did you mean 'analysis'"),
        ("= 1.0", "= -1.0", r"stations\.collector\.arrival_rate"),
        ("= 4.0", "= 0", r"stations\.collector\.service_rate"),
        ("= 4.0", "= nan", r"stations\.collector\.service_rate"),
        ("repair_rate = 0.02", "", r"stations\.collector\.repair_rate"),
        ("anytime", "often", r"stations\.collector\.fails"),
        ("= 5", "= 5\nnext = { analysis = 1 }", "never leave analysis"),
        (MODEL, "", "stations"),
    ],
)
def test_mistakes_name_the_file_and_the_station(run, old, new, message):
    with pytest.raises(InputError, match=rf"model\.toml.*{message}"):
        run(MODEL.replace(old, new))
