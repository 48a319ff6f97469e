import tomllib
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreshock.flow import FlowSpec
from foreshock.flow.editing.changes import Draft, apply, difference, merge
from foreshock.flow.editing.commands import Add, Connect, Remove, Revert, Set, script
from foreshock.flow.editing.forms import from_script, to_mermaid, to_script, to_toml
from foreshock.flow.editing.parsing import parse
from foreshock.flow.editing.template import check_template, fill, safe_name
from foreshock_codegen.errors import InputError

TEXT = st.text(max_size=12) | st.text("\"'\\\n;#=[]{}$-> a", max_size=12)
VALUES = st.recursive(
    TEXT | st.integers() | st.floats(allow_nan=False) | st.booleans() | st.dates(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)
SUBGRAPH = {"inputs": {"in": "a"}, "blocks": {"a": {"kind": "k"}}, "wires": [], "params": {}}


@st.composite
def flows(draw):
    names = draw(st.lists(st.sampled_from(["a", "b-", "ü", "set"]), unique=True, min_size=1))
    params = st.dictionaries(st.sampled_from(["x", "y z"]), VALUES)
    blocks = {name: {"kind": draw(st.sampled_from("km")), **draw(params)} for name in names}
    ends = st.tuples(st.sampled_from(names), st.sampled_from(names))
    pins = st.sampled_from([("", ""), (".out", ""), (".out", ".in")])
    hops = draw(st.dictionaries(ends, pins, max_size=3))
    wires = [f"{a}{out} -> {b}{into}" for (a, b), (out, into) in hops.items()]
    settings = draw(st.sampled_from([{}, {"queue_size": 7}, {"graphs": {"g": SUBGRAPH}}]))
    return FlowSpec(blocks=blocks, wires=wires, **settings)


def meaning(spec):
    draft = Draft.of(spec)
    return draft.settings, draft.blocks, sorted(draft.hops)


@given(flows())
def test_a_flow_survives_both_forms(spec):
    assert from_script(to_script(spec)) == spec
    assert FlowSpec(**tomllib.loads(to_toml(spec))) == spec


@given(flows(), flows())
def test_the_difference_leads_from_one_flow_to_the_other(before, after):
    assert meaning(apply(before, parse(script(difference(before, after))))) == meaning(after)
    assert difference(after, after) == []


def test_a_script_as_people_type_it():
    text = """
        add a file path = data/in.csv  tags=[1,  # one
           2] ; set a note="x; y # z" path=()
        connect a->b-2.in -> c   # a chain
        remove x y; revert after 60
    """
    assert parse(text) == [
        Add("a", "file", {"path": "data/in.csv", "tags": [1, 2]}),
        Set("a", {"note": "x; y # z", "path": None}),
        Connect("a", "b-2.in"),
        Connect("b-2.in", "c"),
        Remove("x"),
        Remove("y"),
        Revert(60),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ndelete a", "line 2: there is no command 'delete'"),
        ("add c", "Write add NAME KIND"),
        ('set a x="open', "quotes or brackets"),
        ("set a x=[1", "quotes or brackets"),
        ("set a x=1,5", "is not a value"),
        ("set a x=b > 3", "is not key=value"),
        ("set a x=1 x=2", "given twice"),
        ("revert after nan", "is not a delay"),
        ("add a k", "already a block 'a'"),
        ("remove a; connect a -> b", "no block 'a'"),
        ("connect a.out -> b", "there already"),
        ("disconnect b -> a", "no such wire"),
        ("set queue_size=0", "queue_size"),
        ("set wires=[]", "commands of their own"),
    ],
)
def test_mistakes_are_explained(text, message):
    with pytest.raises(InputError, match=message):
        apply(from_script("add a k; add b k; connect a -> b"), parse(text))


@given(st.lists(st.sampled_from([*"a=\"'[]{};#\n", "set", "add", "connect", "->", "()", "1"])))
def test_nonsense_is_refused_or_read_consistently(words):
    commands = []
    with suppress(InputError):
        commands = parse(" ".join(words))
    assert parse(script(commands)) == commands


def test_a_merge_passes_over_what_has_been_overtaken():
    spec = from_script("add a k; add extra k; connect a -> extra")
    merged = merge(spec, parse("remove gone; set gone x=1; connect a -> gone; add a m"))
    assert merged == from_script("add a m; add extra k; connect a -> extra")


def test_mermaid_names_pins_and_escapes_text():
    diagram = to_mermaid(from_script("add end k; add b k; connect end.odd -> b"), {"b": '"<'})
    assert diagram.splitlines()[2:] == ['    b1["b<br>k<br>#34;#60;"]', '    b0 -- "odd" --> b1']


@given(TEXT | st.sampled_from(["../../x", "a\nremove b", '"; remove b; "', "${id}", "()"]))
def test_packet_text_is_only_ever_a_value_or_a_safe_name(text):
    template = 'add n_${id} k text=${id} list=[${at.lat}] path="o/${id} ${at.lat}" # ${no}'
    check_template(template)
    name = safe_name(text)
    assert name.replace("_", "a").isalnum()
    assert parse(fill(template, {"id": text, "at": {"lat": -3.5}})) == [
        Add(f"n_{name}", "k", {"text": text, "list": [-3.5], "path": f"o/{name} -3.5"})
    ]


def test_safe_names_stay_apart():
    assert len({safe_name(text) for text in ("a b", "a/b", "a_b", "x" * 99, "x" * 98)}) == 5


@pytest.mark.parametrize(
    "template", ["${x} a", "add a ${x}", "set a ${x}=1", "set a kind=${x}", "set plugins=[${x}]"]
)
def test_a_packet_cannot_choose_code(template):
    with pytest.raises(InputError):
        check_template(template)


@pytest.mark.parametrize(
    "params",
    [
        'argv=["sh","-c",${p}]',
        'argv=["env","${p}"]',
        "argv=[${p}]",
        "argv=${p}",
        "headers_env={a=${p}}",
    ],
)
def test_not_even_a_safe_name_may_be_run_or_choose_a_secret(params):
    with pytest.raises(InputError, match="packet"):
        check_template(f"add o k {params}")


@pytest.mark.parametrize("params", ["path=${p}", 'argv=["echo",${p}]', "new={a=${p}}"])
def test_a_parameter_takes_only_numbers_and_safe_names_by_default(params):
    template = f"set o {params}"
    check_template(template)
    for value in ("../x", "a b", "", ["a"], {"a": 1}):
        with pytest.raises(InputError, match="only a number"):
            fill(template, {"p": value})
    for value, written in (("a_1", '"a_1"'), (2.5, "2.5")):
        assert fill(template, {"p": value}) == template.replace("${p}", written)


def test_a_negative_number_is_no_option():
    with pytest.raises(InputError, match="option"):
        fill('set o argv=["echo","${n}"]', {"n": -9})
    assert fill('set o argv=["echo","--","${n}"]', {"n": -9}).endswith('"-9"]')
