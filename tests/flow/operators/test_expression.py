from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreshock.flow.expression import ExpressionError, Formula, sift
from foreshock_codegen.errors import InputError
from tests.flow.operators.rig import graph_for, quick

OPERATORS = ["+", "-", "/", "//", "<", "<=", "==", "!=", ">", "in", "not in", "and", "or"]
FORMS = [f"({{}} {each} {{}})" for each in OPERATORS] + [
    *("(not {})", "(-{})", "({} if {} else {})", "({} < {} <= {})", "[{}, {}]", "len({})"),
    *("max({}, {})", "abs({})", "(float({}) * float({}))", "(int({}) % 3)", "(int({}) ** 2)"),
]
texts = st.recursive(
    st.sampled_from(["a", "b", "s", "s[1:]", "0", "2", "0.5", "None", "'x'"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner, inner),
    max_leaves=9,
)
records = st.fixed_dictionaries(
    {"a": st.integers(-2, 2), "b": st.floats(-2, 2), "s": st.text("x1", max_size=2)}
)


@settings(quick, max_examples=200)
@given(texts, st.lists(records, min_size=1, max_size=5))
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_means_what_python_means(text, rows):
    expected, poison, rejected = [], [], []
    for row in rows:
        try:
            expected.append(eval(text, dict(row)))
        except (ArithmeticError, TypeError, ValueError):
            poison.append(row)
    _, (results,) = sift(rows, [Formula(text)], lambda row, _: rejected.append(row))
    assert (repr(results), rejected) == (repr(expected), poison)


@pytest.mark.parametrize(
    "text",
    ["a.__class__", "open('x')", "a.b()", "[x for x in a]", "lambda: 1", "a >", "f'{a:999}'"],
)
def test_mistakes_are_found_with_their_place(text):
    with pytest.raises(InputError, match=r"blocks\.op\.where: .* column \d"):
        graph_for("filter", where=text)


@pytest.mark.parametrize(
    "text", ["9**9**9", "'x' * 10**9", "[0] * 9", "'%9d' % 1", "round(1, -10**9)", "it.method"]
)
def test_cost_and_reach_are_bounded(text):
    with pytest.raises(ExpressionError):
        Formula(text).one({})


def test_reads_dataclass_fields_and_calls_functions():
    @dataclass
    class Fix:
        lat: float
        extra: dict

    text = "f'{upper(extra.id)} {distance_km(lat, 0, 0, 0):.0f} {hour(extra.at)}'"
    assert Formula(text).one(Fix(1, {"id": "a", "at": "2024-01-01T05:00+02:00"})) == "A 111 3"
