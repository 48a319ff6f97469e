"""What the static check knows of operators: the types that they hand on, and their files."""

from typing import Any

import pytest

from foreshock.clock import VirtualClock
from foreshock.flow import Engine, FlowSpec, Registry, check, function_block
from foreshock_codegen.errors import InputError


@function_block
def number(value: object) -> float:
    return float(value)


@function_block
def text(value: object) -> str:
    return str(value)


@function_block
def unknown(value: object) -> Any:
    return value


@function_block
def shout(value: str) -> str:
    return value.upper()


KINDS = {"number": number, "text": text, "unknown": unknown, "shout": shout}
PASSING = [
    ("out", {"kind": "filter", "where": "true"}),
    ("out", {"kind": "sort", "by": "it"}),
    ("repeats", {"kind": "dedupe"}),
    ("dropped", {"kind": "throttle", "rate": 1}),
    ("yes", {"kind": "switch", "cases": {"yes": "true"}}),
    ("otherwise", {"kind": "switch", "cases": {"yes": "true"}}),
    ("out", {"kind": "merge"}),
    ("late", {"kind": "window", "size": 1}),
]


def graph_of(*wires, op=PASSING[0][1], file=None):
    blocks = {name: {"kind": name} for name in [*KINDS, "merge"]} | {"op": op}
    return check(FlowSpec(blocks=blocks, wires=wires), Registry(KINDS), file=file)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("pin", "op"), PASSING)
def test_types_are_checked_behind_operators(pin, op, order):
    onward = ["merge -> op", f"op.{pin} -> shout", "unknown -> merge"]
    graph_of(*["text -> merge", *onward][::order], op=op)
    with pytest.raises(InputError, match=rf"op.{pin} emits .*float.*, but shout.in takes str"):
        graph_of(*["number -> merge", *onward][::order], op=op)


def test_a_cycle_of_operators_is_still_a_cycle():
    with pytest.raises(InputError, match="cycle"):
        graph_of("op -> merge -> op", "text -> op")


@pytest.mark.parametrize(("passed_on", "expected"), [(True, ["1", "1"]), (False, ["1"])])
def test_taps_by_type_follow_an_edit_upstream(passed_on, expected):
    seen = []
    with Engine(graph_of("number -> op"), VirtualClock(0)) as engine:
        engine.tap_type(str, lambda packet: seen.append(packet.value), passed_on=passed_on)
        engine.swap(graph_of("text -> op"))
        engine.inject("text", 1)
    assert seen == expected


@pytest.mark.parametrize(
    ("params", "problem"),
    [
        ({"file": "absent.geojson"}, "absent.geojson"),
        ({"zones": {"z": {"file": "absent.kml"}}}, "absent.kml"),
        ({"file": "zones.toml", "pins": ["lake"]}, "no zone .lake"),
    ],
)
def test_zones_are_read_from_the_flows_folder(tmp_path, params, problem):
    (tmp_path / "zones.toml").write_text("[zones.bay]\ncentre = {lat = 1, lon = 1}\nradius_km = 5")
    file = tmp_path / "flow.toml"
    graph_of(op={"kind": "zone_router", "file": "zones.toml", "pins": ["bay"]}, file=file)
    with pytest.raises(InputError, match=problem) as caught:
        graph_of(op={"kind": "zone_router", **params}, file=file)
    assert (caught.value.file, caught.value.place) == (file, "blocks.op")
