import resource
import sqlite3
from contextlib import closing

import pytest

from foreshock.flow import function_block
from foreshock.flow.store.database import Database
from foreshock.flow.store.dead_letters import DeadLetters
from foreshock.flow.store.log import Log
from foreshock.flow.store.receipts import Receipts
from foreshock.flow.store.store import Store
from foreshock_codegen.errors import ForeshockError, InputError
from tests.flow.store.rig import running

OUT = {"file_out": {"path": "out.txt"}}


def lines(folder):
    return (folder / "out.txt").read_text().splitlines()


def test_a_second_runner_is_turned_away(tmp_path):
    with Store(tmp_path / "s"), pytest.raises(ForeshockError, match="another runner"):
        Store(tmp_path / "s").__enter__()


def test_other_formats_and_other_files_are_left_alone(tmp_path):
    with Store(tmp_path / "newer") as store:
        store.database.execute("PRAGMA user_version = 99")
    with closing(sqlite3.connect(tmp_path / "foreign")) as database:
        database.execute("CREATE TABLE t (a)")
    (tmp_path / "text").write_text("words " * 100)
    for name, why in {"newer": "format 99", "foreign": "not the store", "text": "cannot"}.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match=why):
            Store(tmp_path / name).__enter__()
        assert (tmp_path / name).read_bytes() == before


def test_a_dead_letter_is_kept_once_and_replayed_after_the_mend(tmp_path):
    @function_block
    def broken(value: object) -> object:
        return 6 // value

    @function_block
    def mended(value: object) -> object:
        return "nothing"

    wire, values = "values -> divide -> file_out", [1, 0, 2]
    with running(tmp_path, wire, values, kinds={"divide": broken}, **OUT) as rig:
        rig.engine.step()
    with running(tmp_path, wire, values, kinds={"divide": broken}, **OUT) as rig:
        rig.finish()
        with Database(tmp_path / "store", visitor=True) as database:
            (letter,) = DeadLetters(database).find()
            assert (letter.block, letter.preview) == ("divide", "0")
            assert "ZeroDivisionError" in letter.error
            assert DeadLetters(database).replay([letter.id]) == 1
    with running(tmp_path, wire, values, kinds={"divide": mended}, **OUT) as rig:
        rig.until(lambda: not rig.store.dead_letters.find())
    assert lines(tmp_path) == ["6", "3", "nothing"]


def test_a_full_store_stops_intake_and_resumes_with_nothing_lost(tmp_path, caplog):
    values = [f"{n:0100}" for n in range(5000)]
    with running(tmp_path, "values -> file_out", values, **OUT) as rig:
        rig.store.database.execute("PRAGMA max_page_count = 1")
        rig.until(lambda: rig.store.no_room)
        assert "the disk is full" in caplog.text
        assert not rig.engine.step()
        assert rig.engine.blocks["values"].state.index < len(values)
        rig.store.database.execute("PRAGMA max_page_count = 100000")
        rig.until(lambda: not rig.store.no_room)
        rig.finish()
        assert rig.store.database.execute("SELECT * FROM batches").fetchall() == []
    assert lines(tmp_path) == values


def test_an_output_file_that_runs_out_of_room_mid_line_is_completed(tmp_path):
    earlier = "x" * 2_000_000
    (tmp_path / "out.txt").write_text(earlier + "\n")
    values, limits = [f"line {n}" for n in range(3000)], resource.getrlimit(resource.RLIMIT_FSIZE)
    with running(tmp_path, "values -> file_out", values, **OUT) as rig:
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(earlier) + 100, limits[1]))
        try:
            rig.until(lambda: rig.store.no_room)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert "out.txt" in rig.store.no_room
        rig.until(lambda: not rig.store.no_room)
        rig.finish()
    assert lines(tmp_path) == [earlier, *values]


def test_only_a_certain_redelivery_is_dropped(tmp_path):
    with Database(tmp_path / "s") as database:
        counting = Receipts(Log(database, "counting"))
        assert all(counting.is_new(n, False, "t", b"on") for n in (65534, 65535, 1))
        assert not counting.is_new(65535, True, "t", b"on")
        assert counting.is_new(2, True, "t", b"on")
        assert counting.is_new(1, True, "t", b"off")
        reusing = Receipts(Log(database, "reusing"))
        assert all(reusing.is_new(n, False, "t", b"on") for n in (1, 2, 1))
        assert reusing.is_new(1, True, "t", b"on")
