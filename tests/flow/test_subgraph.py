import tomllib

import pytest

from foreshock.clock import VirtualClock
from foreshock.flow import Engine, FlowSpec, Registry, check
from foreshock.flow.editing.forms import from_script, to_script, to_toml
from foreshock_codegen.errors import InputError
from foreshock_codegen.files import validate
from tests.flow.parts import KINDS, collect

FLOW = """
wires = ["split.odd -> total"]
blocks.split = { kind = "split", least = 3, when_full = "drop_oldest" }
blocks.total = { kind = "total" }

[graphs]
echo = "parts/echo.toml"

[graphs.split]
required = ["least"]
params = { times = 3 }
inputs = { numbers = "floor" }
outputs = { odd = "parity.odd", all = ["parity.odd", "parity.even"] }
wires = ["floor -> echo -> parity"]
blocks.floor = { kind = "at_least", least = "${least}" }
blocks.echo = { kind = "echo", copies = "${times}" }
blocks.parity = { kind = "parity" }
"""
ECHO = """
params = { copies = 1 }
inputs = { in = "repeat" }
outputs = { out = "repeat" }
blocks.repeat = { kind = "repeat", times = "${copies}" }
"""


def checked(folder, text=FLOW, echo=ECHO):
    (folder / "parts").mkdir(exist_ok=True)
    (folder / "parts" / "echo.toml").write_text(echo)
    file = folder / "flow.toml"
    return check(validate(tomllib.loads(text), FlowSpec, file=file), Registry(KINDS), file=file)


def test_nested_subgraphs_have_pins_and_parameters_and_keep_state_across_a_swap(tmp_path):
    graph = checked(tmp_path)
    assert list(graph.blocks) == ["split/floor", "split/echo/repeat", "split/parity", "total"]
    assert [block.when_full for block in graph.blocks.values()] == ["drop_oldest"] + ["wait"] * 3
    with Engine(graph, VirtualClock(0)) as engine:
        everything, totals = collect(engine, "split.all"), collect(engine, "total")
        for number in (1, 4, 5):
            engine.inject("split", number)
        engine.swap(checked(tmp_path, FLOW.replace("least = 3", "least = 0, times = 1")))
        engine.inject("split.numbers", 1)
        engine.finish()
    assert (everything, totals) == ([4, 4, 4, 5, 5, 5, 1], [16])


def test_subgraphs_survive_every_form_of_a_flow():
    spec = FlowSpec(**tomllib.loads(FLOW))
    assert from_script(to_script(spec)) == FlowSpec(**tomllib.loads(to_toml(spec))) == spec


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("least = 3,", "", "blocks.split: the parameter 'least' is missing"),
        ("least = 3", "lest = 3", "no parameter 'lest'. Did you mean 'least'"),
        ("least = 3", 'least = "x"', r"blocks.split: in .*graphs.split.blocks.floor.least"),
        ("split.odd ->", "split.even ->", "'split' has no output 'even'"),
        ("split.odd ->", "split/parity.odd ->", "no block 'split/parity'"),
        ('numbers = "floor"', 'numbers = "flor"', "graphs.split.inputs.numbers: there is no block"),
        ('kind = "parity"', 'kind = "split", least = 1', "'split' contains itself"),
        ('"split.odd -> total"', '"split.odd -> split"', "cycle"),
        ("parts/echo.toml", "absent.toml", "absent.toml"),
        ("required =", "requird =", r"graphs\.split\.requird"),
    ],
)
def test_mistakes_are_located(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        checked(tmp_path, FLOW.replace(old, new))


def test_a_file_that_includes_itself_is_refused(tmp_path):
    echo = ECHO + 'blocks.again = { kind = "me" }\ngraphs.me = "../parts/echo.toml"'
    with pytest.raises(InputError, match="'me' contains itself"):
        checked(tmp_path, echo=echo)
