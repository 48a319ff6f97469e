import itertools
import math

import pytest

from foreshock.flow.expression import ExpressionError, Formula
from foreshock.flow.expression.functions import FUNCTIONS

ROW = {"pi": math.pi, "raw": b"ok"}
EXAMPLES = {
    "abs(-2)": 2, "round(2.6)": 3, "round(1.26, 1)": 1.3, "floor(-1.5)": -2, "ceil(1.2)": 2,
    "sqrt(9)": 3, "exp(1)": math.e, "log(exp(2))": 2, "log10(1000)": 3, "sin(pi / 6)": 0.5,
    "cos(pi)": -1, "tan(pi / 4)": 1, "atan2(1, 0)": math.pi / 2, "hypot(3, 4)": 5,
    "hypot(1, 2, 2)": 3, "radians(180)": math.pi, "degrees(pi)": 180, "isfinite(1e999)": False,
    "min(2, 1, 3)": 1, "max([2, 3, 1])": 3, "sum([1, 2])": 3,
    "lower('Ab')": "ab", "upper('Ab')": "AB", "strip(' a ')": "a", "strip('-a-', '-')": "a",
    "split('a  b')": ["a", "b"], "split('a,b', ',')": ["a", "b"], "startswith('ab', 'a')": True,
    "endswith('ab', 'a')": False, "replace('aba', 'a', 'cc')": "ccbcc", "len('abc')": 3,
    "join(['a', 'b'], '-')": "a-b",
    "int('12')": 12, "float('1.5')": 1.5, "bool('')": False, "str(1.5)": "1.5", "str(raw)": "ok",
    "has(it, 'pi')": True, "has(it, 'x')": False, "get(it, 'x')": None, "get(it, 'x', 4)": 4,
    "get(it, 'raw', 4)": b"ok",
    "seconds('1970-01-02')": 86400, "seconds('1970-01-01T01:00:00+01:00')": 0, "seconds(1.5)": 1.5,
    "iso_time(60.5)": "1970-01-01T00:01:00.500Z", "hour('2024-01-01T03:00+09:00')": 18,
    "weekday(0)": 3,
    "distance_km(0, 0, 0, 180)": 20015.114, "distance_km(0, 179.5, 0, -179.5)": 111.19508,
    "distance_km(60, 0, 60, 180)": 6671.7048, "distance_km(55, 37, 55, 37)": 0,
}  # fmt: skip
ODD = [None, True, -1, 1e300, 10**400, math.nan, "", "x", b"\xff", [], ["x"], {"x": 1}]


@pytest.mark.parametrize(("text", "result"), EXAMPLES.items())
def test_example(text, result):
    assert Formula(text).one(ROW) == pytest.approx(result)


def test_every_function_has_an_example():
    assert {text.partition("(")[0] for text in EXAMPLES} == FUNCTIONS.keys()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_odd_arguments_raise_only_what_rejects_one_packet(name):
    _, fewest, most = FUNCTIONS[name]
    refused = 0
    for count in range(fewest, min(most, 4) + 1):
        formula = Formula(f"{name}({', '.join(['it[0]'] + ['it[1]'] * (count - 1))})")
        for pair in itertools.product(ODD, repeat=2):
            try:
                formula.one(pair)
            except ExpressionError:
                refused += 1
    assert refused or name == "bool"
