import tomllib
from pathlib import Path

import pytest

from foreshock.flow import FlowSpec, Registry, check, function_block
from foreshock.flow.packet import accepts
from foreshock_codegen.errors import ForeshockError, InputError
from foreshock_codegen.files import validate
from tests.flow.parts import KINDS, graph_of

FLOW = """
wires = ["feed -> split", "split.even -> twice -> half"]
blocks.half = { kind = "invert" }
blocks.twice = { kind = "repeat", times = 2 }
blocks.split = { kind = "parity" }
blocks.feed = { kind = "feed" }
blocks.uplink = { kind = "mqtt_in", topics = ["a/#"] }
"""


def checked(text):
    where = {"file": Path("fleet.toml"), "place": "gateway.flow"}
    return check(validate(tomllib.loads(text), FlowSpec, **where), Registry(KINDS), **where)


def test_pins_are_filled_in_and_blocks_sorted():
    graph = checked(FLOW)
    assert [str(wire) for wire in graph.wires] == [
        "feed.numbers -> split.numbers",
        "split.even -> twice.in",
        "twice.out -> half.in",
    ]
    assert [name for name in graph.blocks if name != "uplink"] == ["feed", "split", "twice", "half"]


@pytest.mark.parametrize(
    ("old", "new", "place", "words"),
    [
        ('"parity"', '"party"', "blocks.split.kind", "Did you mean 'parity'"),
        ("times = 2", 'times = "x"', "blocks.twice.times", ""),
        ("times = 2", "tims = 2", "blocks.twice.tims", "times"),
        ('"invert"', '"at_least"', "blocks.half.least", ""),
        ('kind = "invert"', "", "blocks.half.kind", ""),
        ("a/#", "a/#/b", "blocks.uplink.topics", "must come last"),
        ("blocks.uplink", 'blocks."a.b"', "blocks.a.b", "cannot name"),
        ("feed -> split", "fed -> split", "wires[0]", "Did you mean 'feed'"),
        ("feed -> split", "feed split", "wires[0]", "not a wire"),
        ("feed -> split", "split.odd -> feed", "wires[0]", "has no input"),
        ("feed -> split", "uplink -> split", "wires[0]", "MqttMessage, but split.numbers takes"),
        ("feed -> split", "twice -> half", "wires[1]", "wired twice"),
        ("feed -> split", "twice -> split", "wires", "cycle"),
        ("split.even", "split", "wires[1]", "split.even, split.odd"),
        ("split.even", "split.evn", "wires[1]", "Did you mean 'even'"),
        ("wires =", "version = 2\nwires =", "version", ""),
    ],
)
def test_a_mistake_names_the_file_and_the_key(old, new, place, words):
    with pytest.raises(InputError) as caught:
        checked(FLOW.replace(old, new))
    assert str(caught.value).startswith(f"fleet.toml: gateway.flow.{place}")
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("wanted", "given", "fits"),
    [
        (int, bool, True),
        (bool, int, False),
        (object, list[int], True),
        (int, object, False),
        (int | str, str, True),
        (int, int | str, False),
        (list, list[int], True),
        (list[str], list[int], False),
    ],
)
def test_which_types_may_meet(wanted, given, fits):
    assert accepts(wanted, given) is fits


def test_blocks_that_no_wire_reaches_are_listed():
    assert graph_of("feed -> total", "repeat -> discard").unfed() == ["repeat"]


def test_a_function_must_be_annotated():
    with pytest.raises(TypeError, match="annotations"):
        function_block(lambda value: value)


def test_plug_ins_are_loaded_only_when_named(tmp_path, monkeypatch):
    package = tmp_path / "gauges-1.0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: gauges\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(
        "[foreshock.blocks]\nsum = tests.flow.parts:Total\nbroken = gauges_missing:Block\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert Registry().find("sum") is KINDS["total"]
    with pytest.raises(ForeshockError, match=r"'broken'.*failed to load"):
        Registry().find("broken")
