import pytest

from foreshock.clock import VirtualClock
from foreshock.flow import runner as runner_module
from foreshock.flow.editing.changes import difference
from foreshock.flow.editing.history import KEPT
from foreshock.flow.runner import Runner
from foreshock_codegen.errors import ForeshockError, InputError
from tests.flow.editing.rig import write_flow
from tests.flow.parts import collect

FLOW = """
add numbers numbers count=1000000 at_once=1
add chain hash_chain
add rewire edit commands="add b${n} same; connect chain -> b${n}" revert_after_s=60
connect numbers -> chain
"""
MISSPELT_WIRE = 'wires = ["a -> typo"]\n[blocks.a]\nkind = "timer"'


@pytest.fixture(autouse=True)
def look_at_every_step(monkeypatch):
    monkeypatch.setattr(runner_module, "LOOK_EVERY_S", 0)


@pytest.fixture
def runner(tmp_path):
    with Runner(write_flow(tmp_path, FLOW), VirtualClock(0)) as running:
        yield running


def steps(runner):
    for _ in range(3):
        runner.step()


def trigger(runner, n):
    runner.engine.inject("rewire", {"n": n})
    runner.step()


@pytest.mark.parametrize(
    "last", ["add x nothing", "connect chain -> chain", "set chain nope=1", "add x unopenable"]
)
def test_a_batch_that_fails_at_its_end_changes_nothing(runner, last):
    output, spec = collect(runner.engine, "chain"), runner.editor.spec
    steps(runner)
    with pytest.raises(ForeshockError):
        runner.editor.edit(f"disconnect numbers -> chain; set chain note=x; {last}", "test")
    steps(runner)
    assert [record["n"] for record in output] == list(range(6))
    assert (runner.editor.spec, runner.editor.history.entries) == (spec, [])


def test_undo_walks_back_through_the_history(runner):
    editor, specs = runner.editor, []
    for commands in ("set chain note=a", "replace chain other_chain", "remove chain"):
        specs.append(editor.spec)
        editor.edit(commands, "test")
    while specs:
        editor.undo()
        assert difference(editor.spec, specs.pop()) == []
    with pytest.raises(InputError, match="no edit to undo"):
        editor.undo()


def test_a_saved_file_applies_and_keeps_the_branches_of_blocks(runner, tmp_path):
    trigger(runner, 1)
    write_flow(tmp_path, FLOW + "add late same; connect chain -> late")
    steps(runner)
    assert {"b1", "late"} <= runner.engine.blocks.keys()
    assert [entry.origin for entry in runner.editor.history.entries] == ["block rewire", "file"]


@pytest.mark.parametrize("broken", ["", "wires = [", MISSPELT_WIRE, None])
def test_a_broken_save_is_reported_once_and_ignored(runner, tmp_path, caplog, broken):
    file, spec = tmp_path / "flow.toml", runner.editor.spec
    file.unlink() if broken is None else file.write_text(broken)
    steps(runner)
    assert caplog.text.count("is ignored") == 1
    assert runner.editor.spec == spec
    write_flow(tmp_path, FLOW + "remove rewire")
    steps(runner)
    assert "rewire" not in runner.engine.blocks


def test_each_branch_reverts_in_its_own_time(runner, caplog):
    clock = runner.engine.clock
    trigger(runner, 1)
    clock.advance(30)
    trigger(runner, 2)
    trigger(runner, 1)
    assert "already a block 'b1'" in caplog.text
    for note in range(KEPT + 1):
        runner.editor.edit(f"set chain note='{note}'", "test")
    for left in ({"b2"}, set()):
        clock.advance(30)
        runner.step()
        assert runner.engine.blocks.keys() & {"b1", "b2"} == left


def test_a_flow_runs_only_once_at_a_time(runner, tmp_path):
    with pytest.raises(ForeshockError, match="running already"), Runner(tmp_path / "flow.toml"):
        pass


def test_a_restart_resumes_edits_reverts_and_a_file_changed_meanwhile(tmp_path):
    clock, durable = VirtualClock(0), FLOW + "set faults={}\n"
    with Runner(file := write_flow(tmp_path, durable), clock) as runner:
        trigger(runner, 1)
        runner.editor.edit("add mine same", "test")
        with pytest.raises(InputError, match="faults cannot change"):
            runner.editor.edit("set faults=()", "test")
        runner.store.checkpoint(runner.engine)
    write_flow(tmp_path, durable + "remove rewire")
    with Runner(file, clock) as runner:
        assert runner.engine.blocks.keys() == {"numbers", "chain", "b1", "mine"}
        clock.advance(60)
        runner.step()
        runner.editor.undo()
        assert runner.engine.blocks.keys() == {"numbers", "chain", "rewire", "mine"}
    with Runner(file, clock, forget_edits=True) as runner:
        assert runner.engine.blocks.keys() == {"numbers", "chain"}
