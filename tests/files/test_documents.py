import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreshock_codegen.errors import InputError
from foreshock_codegen.files import read_json, read_toml
from foreshock_codegen.files.documents import MAX_DEPTH, MAX_TOML_CHARACTERS

DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(document=DOCUMENTS, encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_json_round_trips(tmp_path_factory, document, encoding):
    path = tmp_path_factory.getbasetemp() / "round-trip.json"
    path.write_text(json.dumps(document, indent=1, ensure_ascii=False), encoding, newline="\r\n")
    assert read_json(path) == document


def test_toml_as_notepad_saves_it(saved):
    path = saved('[nodes.ridge]\r\nname = "Zürich"\r\n'.encode("utf-16"))
    assert read_toml(path) == {"nodes": {"ridge": {"name": "Zürich"}}}


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("lat = 37,9", "with a point"),
        ("board = nucleo", "text in quotes"),
        ("on = True", "lower case"),
        ("name = \u201cridge\u201d", "curly quotes"),
        (r'path = "C:\data"', "backslash"),
        (r'path = "C:\Users"', "backslash"),
        ('name = "ridge', "Close the quotes"),
        ("name = 'ridge", "Close the quotes"),
        ("version = 2", "once"),
        ("id = 001", "leading zero"),
        ("radius = 10 km", "no unit"),
        ("lat: 37.9", "key = value"),
        ("[nodes.north ridge]", "quotes round a name"),
        ("zones = [1 2]", "commas"),
        ("// note", "with #"),
        ("lat =\xa01", "Retype the space"),
    ],
)
def test_toml_syntax_errors_give_line_and_remedy(saved, line, remedy):
    with pytest.raises(InputError) as caught:
        read_toml(saved(f"version = 1\n{line}\n"))
    assert caught.value.place.startswith("line 2,")
    assert remedy in caught.value.remedy


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ('"a": 1,}', "Remove the comma"),
        ('"a": [1,]}', "Remove the comma"),
        ("'a': 1}", "double quotes"),
        ('"a": None}', "null"),
        ('"a": 1 "b": 2}', "comma between"),
        ('"a": [1', "ends too early"),
        ("// note\n}", "comment"),
        ("} {}", "one value"),
    ],
)
def test_json_syntax_errors_give_line_and_remedy(saved, line, remedy):
    with pytest.raises(InputError) as caught:
        read_json(saved("{\n" + line))
    assert caught.value.place.startswith("line 2,")
    assert remedy in caught.value.remedy


def test_a_repeated_json_name_is_refused_only_if_its_values_differ(saved):
    assert read_json(saved('{"a": 1, "a": 1}')) == {"a": 1}
    with pytest.raises(InputError, match='input: one object gives "a" two different values'):
        read_json(saved('{"a": 1, "a": 2}'))


def test_half_a_surrogate_pair_is_refused(saved):
    assert read_json(saved(r'"\ud83c\udf0b"')) == "\N{VOLCANO}"
    with pytest.raises(InputError, match="half of a character"):
        read_json(saved(r'"\ud83c"'))


def test_nesting_up_to_the_limit_is_read(saved):
    text = "[" * MAX_DEPTH + "]" * MAX_DEPTH
    assert read_json(saved(text)) == json.loads(text)


@pytest.mark.parametrize("depth", [MAX_DEPTH + 1, 100_000])
@pytest.mark.parametrize(
    ("read", "nest"),
    [
        (read_json, lambda n: "[" * n + "]" * n),
        (read_toml, lambda n: "a = " + "[" * n + "]" * n),
        (read_toml, lambda n: "a." * n + "a = 1"),
        (read_toml, lambda n: "[" + "a." * n + "a]"),
    ],
)
def test_deeper_nesting_is_refused(saved, read, nest, depth):
    with pytest.raises(InputError, match="nested deeper"):
        read(saved(nest(depth)))


def test_huge_input_is_refused(saved):
    with pytest.raises(InputError, match="larger than the limit"):
        read_toml(saved("#" * (MAX_TOML_CHARACTERS + 1)))
    with pytest.raises(InputError, match="thousands of digits"):
        read_json(saved("9" * 5000))


@given(text=st.text("[]{}\"'=,.:#\\ \nae1", max_size=20))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    path.write_text(text)
    with suppress(InputError):
        assert read_json(path) == json.loads(text)
    with suppress(InputError):
        assert isinstance(read_toml(path), dict)
