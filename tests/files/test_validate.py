import tomllib
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field, field_validator, model_validator

from foreshock_codegen.errors import InputError
from foreshock_codegen.files import Settings, validate


class Board(Enum):
    NUCLEO = "nucleo"
    LINUX = "linux"


class Node(Settings):
    lat: float = Field(ge=-90, le=90, description="degrees north")
    lon: float
    board: Board = Board.NUCLEO


class Broker(Settings):
    port: int = Field(1883, ge=1, le=65535)
    password: str | None = None
    tls: bool = False


class Circle(Settings):
    kind: Literal["circle"]
    radius_km: float = Field(gt=0)


class Outline(Settings):
    kind: Literal["outline"]
    file: Path


class Detector(Settings):
    on: float = 4
    off: float = 2

    @model_validator(mode="after")
    def _ordered(self):
        if self.off >= self.on:
            raise InputError("is not below on", place="off", remedy="Lower it.")
        return self


class Step(Settings):
    source: str = Field("", alias="from")
    then: "Step | None" = None


class Fleet(Settings):
    version: Literal[1] = 1
    nodes: dict[Annotated[str, Field(max_length=12)], Node] = Field(default_factory=dict)
    brokers: tuple[Broker, ...] = Field((Broker(),), min_length=1)
    zones: tuple[Annotated[Circle | Outline, Field(discriminator="kind")], ...] = ()
    area: Circle | Outline | str = ""
    level: float | Literal["auto"] = "auto"
    centre: tuple[float, float] = (0, 0)
    detector: Detector = Detector()
    flow: Step | None = None
    extras: dict[str, Any] = Field(default_factory=dict)
    table: str = ""

    @field_validator("table")
    @classmethod
    def _readable(cls, table):
        raise InputError("is empty", file=table, place="line 2", remedy="Fill it in.")


def report(toml):
    with pytest.raises(InputError) as caught:
        validate(tomllib.loads(toml), Fleet, file="fleet.toml")
    return str(caught.value).splitlines()


MISTAKES = {
    "nodes.a = {lat = 91, lon = 0}": (
        "nodes.a.lat: must be at most 90, not 91. Use a number from -90 to 90."
    ),
    "nodes.'a.b c' = {lon = 0}": (
        'nodes."a.b c".lat: is missing. Add lat, as a number from -90 to 90: degrees north.'
    ),
    "nodes.a = {latitude = 1, lon = 0}": "nodes.a.latitude: unknown key. Did you mean lat?",
    "nodes.a = {lat = 1, lno = 0}": "nodes.a.lno: unknown key. Did you mean lon?",
    "nodes.a = {lat = 1, lon = 0, alt = 5}": (
        "nodes.a.alt: unknown key. Remove it, or use lat, lon or board."
    ),
    "nodes.a = {lat = 1, lon = nan}": "nodes.a.lon: must be a finite number, not nan.",
    "nodes.a = {lat = true, lon = 0}": "nodes.a.lat: must be a number from -90 to 90, not true.",
    "nodes.a = {lat = 1, lon = 0, board = 'Nucelo'}": (
        'nodes.a.board: must be "nucleo" or "linux", not "Nucelo". Did you mean "nucleo"?'
    ),
    "nodes.a = 5": "nodes.a: must be a table, not 5. Write a table with the keys lat, lon",
    "nodes.far-too-long-a-name = {lat = 1, lon = 0}": (
        "nodes.far-too-long-a-name: the name must be text of length 12 or less"
    ),
    "[[brokers]]\nport = 1.5": "brokers[0].port: must be a whole number from 1 to 65535, not 1.5.",
    "[[brokers]]\nport = false": "brokers[0].port: must be a whole number from 1 to 65535, not fa",
    "[[brokers]]\nPort = 1": "brokers[0].Port: unknown key. Did you mean port?",
    "[[brokers]]\npassword = 1234": (
        "brokers[0].password: must be text, not what is there. Put it in quotes."
    ),
    "[brokers]\nport = 1": "brokers: must be a list, not a table. Put it in square brackets (in",
    "brokers = []": "brokers: must have at least 1 entry, not 0. Add 1.",
    "zones = [{kind = 'circle', radius_km = 0}]": "zones[0].radius_km: must be above 0, not 0.",
    "zones = [{kind = 'circle', radius_km = true}]": "zones[0].radius_km: must be a number",
    "zones = [{kind = 'circle', radius = 1}]": "zones[0].radius: unknown key. Did you mean radius_",
    "zones = [{kind = 'box'}]": 'zones[0].kind: must be "circle" or "outline", not "box".',
    "zones = [{radius_km = 1}]": 'zones[0].kind: is missing. Add kind, as "circle" or "outline".',
    "zones = [{knid = 'circle'}]": "zones[0].knid: unknown key. Did you mean kind?",
    "zones = [{kind = 'outline'}]": "zones[0].file: is missing. Add file, as text.",
    "zones = [{kind = 'outline', file = 1}]": "zones[0].file: must be a path in quotes, not 1.",
    "zones = [1]": "zones[0]: must be a table, not 1.",
    "area = {kind = 'outline', fiel = 'a'}": "area.fiel: unknown key. Did you mean file?",
    "area = {kind = 'circle', radius_km = true}": "area.radius_km: must be a number",
    "area = 1": "area: must be a table or text, not 1.",
    "level = 'atuo'": 'level: must be a number or "auto", not "atuo". Did you mean "auto"?',
    "level = true": 'level: must be a number or "auto", not true.',
    "version = 2": "version: must be 1, not 2.",
    "version = true": "version: must be 1, not true.",
    "centre = [1]": "centre[1]: is missing. Add a number.",
    "centre = [1, 2, 3]": "centre: must have at most 2 entries, not 3. Remove 1.",
    "flow.then.then.form = 'a'": "flow.then.then.form: unknown key. Did you mean from?",
    "detector.off = 5": "detector.off: is not below on. Lower it.",
    "table = 'a.csv'": "table: a.csv: line 2: is empty. Fill it in.",
}


@pytest.mark.parametrize("toml", MISTAKES)
def test_one_mistake_gives_one_line_with_file_key_and_remedy(toml):
    (line,) = report(toml)
    assert line.startswith(f"fleet.toml: {MISTAKES[toml]}")


def test_a_good_document_is_converted_and_keeps_its_booleans():
    toml = (
        "nodes.a = {lat = 1, lon = 2, board = 'linux'}\nbrokers = [{tls = true}]\nextras.x = true"
    )
    fleet = validate(tomllib.loads(toml), Fleet)
    assert fleet.nodes == {"a": Node(lat=1, lon=2, board=Board.LINUX)}
    assert fleet.brokers == (Broker(tls=True),)
    assert fleet.extras == {"x": True}


def test_several_mistakes_are_listed_up_to_ten():
    assert len(report("version = 2\nlevel = true\ndetector.off = 9")) == 3
    lines = report("\n".join(f"nodes.n{i}.lat = 0" for i in range(12)))
    assert [line.split(": ")[1] for line in lines[:10]] == [f"nodes.n{i}.lon" for i in range(10)]
    assert lines[10:] == ["There are more mistakes; mend these 10 first."]


def test_place_is_put_before_the_key():
    with pytest.raises(InputError) as caught:
        validate({"off": 9}, Detector, file="fleet.toml", place="nodes.a.detector")
    error = caught.value
    assert (error.file, error.place) == ("fleet.toml", "nodes.a.detector.off")
    assert (error.problem, error.remedy) == ("is not below on", "Lower it.")


KEYS = st.sampled_from([*Fleet.model_fields, "kind", "lat", "port", "file", "then", "x y"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["circle", "a\nb"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(KEYS.filter(lambda key: key != "table"), VALUES, max_size=3))
def test_no_document_gets_pydantics_words(document):
    with pytest.raises(InputError) as caught:
        validate(document | {"version": 2}, Fleet, file="f")
    assert caught.value.remedy
    for line in str(caught.value).splitlines()[:10]:
        assert line.startswith("f: ")
        assert not any(word in line for word in ("Input", "valid", "Circle", "function-", "[key]"))
