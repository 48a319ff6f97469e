import pytest

from foreshock.flow.runner import Runner
from foreshock_codegen.errors import InputError


def flow(folder, sink):
    (folder / "in").write_text('{"n":1}\n')
    file = folder / "f.flow"
    file.write_text(
        'set faults={guarantee="exactly_once"}; add s file path=in follow=true; add j json\n'
        f"add o file_out {sink}; connect s -> j -> o"
    )
    return file


def settle(runner):
    for _ in range(5):
        runner.step()
    runner.store.checkpoint(runner.engine)
    runner.step()


def test_a_file_has_one_writer(tmp_path):
    (tmp_path / "link").symlink_to("out")
    with Runner(flow(tmp_path, "path=out")) as runner:
        for path in ("out", "./out", "link"):
            with pytest.raises(InputError, match="both write"):
                runner.editor.edit(f"add p file_out path={path}", "test")
        assert runner.editor.edit("remove o; add p file_out path=out", "test")


def test_a_position_outlasts_a_respelling_a_restart_and_an_undo(tmp_path):
    file = flow(tmp_path, "path=out")
    (tmp_path / "other").write_text('{"n":2}\n')
    with Runner(file) as runner:
        settle(runner)
        for path in ("./in", "other"):
            runner.editor.edit(f"set s path={path}", "test")
            settle(runner)
    (tmp_path / "in").write_text('{"n":1}\n{"n":3}\n')
    with Runner(file) as runner:
        runner.editor.undo()
        settle(runner)
    assert (tmp_path / "out").read_text().split() == ['{"n":1}', '{"n":2}', '{"n":3}']


def test_rows_never_go_under_another_header(tmp_path):
    (tmp_path / "b.csv").write_text("z,n\n")
    with Runner(flow(tmp_path, "path=a.csv")) as runner:
        settle(runner)
        with pytest.raises(InputError, match="has the header"):
            runner.editor.edit('set o columns=["z","n"]', "test")
        runner.engine.inject("o", {"n": 2})
        with pytest.raises(InputError, match="still to be written"):
            runner.editor.edit("set o path=b.csv", "test")
        settle(runner)
        runner.editor.edit("set o path=b.csv", "test")
        runner.engine.inject("o", {"n": 3})
        settle(runner)
    assert (tmp_path / "a.csv").read_text().split() == ["n", "1", "2"]
    assert (tmp_path / "b.csv").read_text().split() == ["z,n", ",3"]
