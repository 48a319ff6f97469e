import pytest

from foreshock.fleet import build, wire
from foreshock.fleet.fleet import load_fleet
from foreshock.fleet.starter import starter_text
from foreshock.gateway.assembly import check_flow
from foreshock_codegen.agent import save_agent
from foreshock_codegen.agent.fleet import rules_agent
from foreshock_codegen.agent.series import Edge
from foreshock_codegen.errors import InputError

LINE = "calibration = { volts = [0.6, 3.0], reads = [0.0, 5.0] }"
WITH_MODEL = ('# model = "foreshock-out/agent.json"', 'model = "agent.json"')


def checked(folder, *changes, template="river"):
    text = starter_text(template=template)
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    (folder / "fleet.toml").write_text(text)
    fleet = load_fleet(folder / "fleet.toml")
    check_flow(fleet)
    fleet.leaders_of(next(iter(fleet.spec.nodes)))
    return fleet


def assert_refused(folder, changes, key, remedy, template="river"):
    with pytest.raises(InputError) as caught:
        checked(folder, *changes, template=template)
    assert str(caught.value).startswith(f"{folder / 'fleet.toml'}: {key}")
    assert remedy in caught.value.remedy


@pytest.fixture
def with_model(tmp_path):
    sensors = checked(tmp_path).sensors
    model = rules_agent(sensors, horizon=2, step_s=3600, edges=[Edge("brook", "mill")])
    save_agent(model, tmp_path / "agent.json")
    return tmp_path


@pytest.mark.parametrize(
    ("old", "new", "key", "remedy"),
    [
        ("step_s = 3600", "", "gauges.step_s", "seconds between"),
        (LINE, "", "nodes.spring.calibration", "in [gauges]"),
        ("[0.6, 3.0]", "[0.6, 5.0]", "gauges.calibration.volts[1]", "3.3"),
        ("[0.6, 3.0]", "[0.6, 0.6]", "gauges.calibration.volts", "far apart"),
        ("[0.0, 5.0]", "[5.0, 5.0]", "gauges.calibration.reads", "far apart"),
        ("onset = 1.6", "", "nodes.spring.onset", "surge starts"),
        ("onset = 1.6", "onset = 160", "nodes.spring.onset", "gauges' unit"),
        ("clear = 1.2", "clear = 1.6", "nodes.spring.clear", "below onset"),
        ("horizon_steps", "horizon_s", "agent.horizon_s", "Remove it"),
        ("[[brokers]]", "[detector]\n[[brokers]]", "detector", "Remove it"),
        (*WITH_MODEL, "agent.model", "agent train"),
        ('"store_readings"', '"store"', "gateway.flow.blocks.store.kind", "store_readings"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_remedy(tmp_path, old, new, key, remedy):
    assert_refused(tmp_path, [(old, new)], key, remedy)


def test_accelerometers_take_no_gauge_keys(tmp_path):
    change = ("lat = 42.47", "lat = 42.47\nonset = 1")
    assert_refused(tmp_path, [change], "nodes.ridge.onset", "[gauges]", template="quake")


def test_a_models_leaders_replace_the_files(with_model):
    fleet = checked(with_model, WITH_MODEL)
    assert (fleet.leaders_of("mill"), fleet.leaders_of("town")) == (("brook",), ())


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ("step_s = 3600", "step_s = 900", "gauges.step_s"),
        ("onset = 1.6", "onset = 1.7", "nodes.spring.onset"),
        ("[nodes.town]", "[nodes.city]", "nodes.city"),
    ],
)
def test_a_model_must_fit_the_fleet(with_model, old, new, key):
    assert_refused(with_model, [WITH_MODEL, (old, new)], key, "train again")


@pytest.mark.parametrize(("template", "band"), [("river", 24), ("quake", 128)])
def test_learning_dead_band_and_pin_reach_the_nodes(tmp_path, monkeypatch, template, band):
    def settings(*changes):
        fleet = checked(tmp_path, *changes, template=template)
        block = build.node_settings(fleet, next(iter(fleet.spec.nodes)))
        return block.site[3], block.site[5], block.warning_pin

    monkeypatch.setattr(wire, "encode_settings", lambda settings: settings)
    assert settings() == (band, 1, 1)
    changes = (
        ("# learning", "learning"),
        ('"own"', '"shared"'),
        (f"# dead_band = {band}", "dead_band = 0"),
    )
    assert settings(*changes, ("warning_pin = true", "warning_pin = false")) == (0, 2, 0)
