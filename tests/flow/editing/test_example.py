import re
import shutil
import sys

from foreshock.clock import VirtualClock
from foreshock.flow.editing.changes import difference
from foreshock.flow.editing.forms import read_flow
from foreshock.flow.runner import Runner
from foreshock.flow.screen import Screen
from tests.support import ROOT


def pass_time(runner, seconds):
    for _ in range(4 * seconds):
        runner.step()
        runner.engine.clock.advance(0.25)


def test_a_large_earthquake_adds_a_branch_that_removes_itself(tmp_path, capfd):
    file = shutil.copytree(ROOT / "examples/aftershocks", tmp_path / "example") / "flow.toml"
    with Runner(file, VirtualClock(0), resources=[Screen(sys.stdout, tmp_path)]) as runner:
        pass_time(runner, 3)
        assert "aftershocks_main" in runner.engine.blocks
        pass_time(runner, 7)
        assert difference(runner.editor.spec, read_flow(file)) == []
        origins = [entry.origin for entry in runner.editor.history.entries]
    assert origins == ["block watch", "revert of 1"]
    listed = re.findall(r"\b(before|main|far|after\d|too_late)\b", capfd.readouterr().out)
    assert listed == ["after1", "after2", "after3"]
