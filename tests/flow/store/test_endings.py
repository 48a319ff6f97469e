"""What becomes of packets when a sink leaves or a flow ends."""

import subprocess

import pytest

from foreshock.flow.runner import Runner
from foreshock.flow.store.database import Database
from foreshock.flow.store.dead_letters import DeadLetters
from foreshock_codegen.errors import InputError
from tests.flow.editing.rig import until
from tests.flow.store.rig import serve_site
from tests.support import FORESHOCK

STORED = 'set faults={guarantee="exactly_once"}\n'


@pytest.fixture
def site():
    with serve_site() as site:
        site.status = lambda body: 503
        yield site


def write(folder, script):
    (folder / "in").write_text('{"n":1}\n{"n":0}\n{"n":0}\n')
    (file := folder / "f.flow").write_text(script)
    return file


def run(file):
    with Runner(file) as runner:
        runner.run()


def into(sink, source="file path=in"):
    return f"add s {source}; add j json; add o {sink}; connect s -> j -> o"


@pytest.mark.parametrize("faults", [STORED, ""])
def test_a_sink_with_a_backlog_stays_and_can_be_pointed_elsewhere(tmp_path, site, faults):
    script = faults + into(f'webhook url="{site.url}"', "file path=in follow=true")
    with Runner(write(tmp_path, script)) as runner, serve_site() as other:
        until(lambda: runner.step() or len(site.seen) >= 2)
        for edit in ("remove o", "replace o file_out path=o.jsonl"):
            with pytest.raises(InputError, match=r"3 undelivered.*`set`"):
                runner.editor.edit(edit, "test")
        runner.editor.edit(f'set o url="{other.url}"', "test")
        until(lambda: runner.step() or not runner.engine.blocks["o"].undelivered())
        assert len(other.accepted) == 3
        assert runner.editor.edit("replace o file_out path=o.jsonl", "test")


def test_a_backlog_outlasts_changes_to_the_file_between_runs(tmp_path, site, caplog):
    script = STORED + into(f'webhook url="{site.url}"')
    run(write(tmp_path, script))
    with pytest.raises(InputError, match="3 undelivered"):
        run(write(tmp_path, STORED + into("file_out path=o.jsonl")))
    run(write(tmp_path, STORED + "add s file path=in"))
    assert "3 packets wait for 'o', which has left" in caplog.text
    site.status = lambda body: 200
    run(write(tmp_path, script))
    assert len(site.accepted) == 3


def test_letters_replayed_after_the_end_come_out_of_a_window(tmp_path):
    script = STORED + (
        'add s file path=in; add j json; add m map fields={r="1/n"}; add o file_out path=o.jsonl\n'
        'add w window by=count size=5 aggregates={c="count()"}\n'
        "connect s -> j -> m -> w; connect w.results -> o"
    )
    run(write(tmp_path, script))
    file = write(tmp_path, script.replace("1/n", "n"))
    with Database(tmp_path / "f.flow.store", visitor=True) as database:
        assert DeadLetters(database).replay() == 2
        run(file)
        assert not DeadLetters(database).find()
    run(file)
    assert (tmp_path / "o.jsonl").read_text().split() == ['{"c":1}', '{"c":2}']


@pytest.mark.parametrize("sink", ['webhook url="{url}"', "sqlite path=in table=t"])
def test_with_no_store_lost_packets_are_counted_and_fail_the_run(tmp_path, site, sink):
    file = write(tmp_path, into(sink.format(url=site.url)))
    done = subprocess.run([*FORESHOCK, "flow", "run", file], capture_output=True, text=True)
    assert done.returncode == 1
    assert "lost: 3 at 'o'" in " ".join(done.stderr.split())


def test_a_finished_flow_says_so_and_how_to_start_again(tmp_path, caplog):
    run(file := write(tmp_path, STORED + into("file_out path=o.jsonl")))
    assert "finished" not in caplog.text
    run(file)
    assert "'s' finished in an earlier run" in caplog.text
    assert f"delete {file}.store" in caplog.text
    (tmp_path / "f.flow.store").unlink()
    run(file)
    assert len((tmp_path / "o.jsonl").read_text().split()) == 6


def test_what_an_edit_flushes_reaches_the_new_kind_of_sink(tmp_path, site):
    script = STORED + (
        f'add s file path=in follow=true; add o webhook url="{site.url}"\n'
        'add w window by=count size=5 aggregates={c="count()"}\n'
        "connect s -> w; connect w.results -> o"
    )
    with Runner(write(tmp_path, script)) as runner:
        until(lambda: runner.step() or runner.engine.blocks["w"].state.seen == 3)
        runner.editor.edit("remove w; replace o file_out path=o.jsonl", "test")
        runner.store.finish(runner.engine)
    assert (tmp_path / "o.jsonl").read_text() == '{"c":3}\n'
