import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from foreshock.database import Database, Schema
from foreshock_codegen.errors import InputError

FIRST = "CREATE TABLE notes (text TEXT); -- kept; always\nINSERT INTO notes VALUES ('a;b');"
SECOND = "ALTER TABLE notes ADD COLUMN size INTEGER DEFAULT 7"


def opened(file, *versions, mark=b"FSts"):
    return Database(file, Schema("a notebook", mark, versions))


def rows(database):
    with database.read() as connection:
        return connection.execute("SELECT * FROM notes").fetchall()


def test_an_upgrade_is_whole_or_not_at_all(tmp_path):
    file = tmp_path / "new" / "notes.sqlite"
    opened(file, FIRST).close()
    with pytest.raises(InputError, match="no such table"):
        opened(file, FIRST, SECOND + "; DROP TABLE missing")
    with opened(file, FIRST) as database:
        assert rows(database) == [("a;b",)]
    with opened(file, FIRST, SECOND) as database:
        assert rows(database) == [("a;b", 7)]


def test_other_files_are_refused_and_left_alone(tmp_path):
    file, text = tmp_path / "notes.sqlite", tmp_path / "notes.txt"
    opened(file, FIRST, SECOND).close()
    text.write_text("not a database, but somebody's notes")
    before = file.read_bytes(), text.read_bytes()
    with pytest.raises(InputError, match="version 2"):
        opened(file, FIRST)
    with pytest.raises(InputError, match="not a notebook"):
        opened(file, FIRST, mark=b"FSxx")
    with pytest.raises(InputError, match="can't be opened"):
        opened(text, FIRST)
    assert (file.read_bytes(), text.read_bytes()) == before


def test_threads_write_in_turn_and_a_failed_write_leaves_nothing(tmp_path):
    def grow(statement):
        with database.write() as connection:
            (size,) = connection.execute("SELECT size FROM notes").fetchone()
            connection.execute("UPDATE notes SET size = ?", (size + 1,))
            connection.execute(statement)

    with opened(tmp_path / "notes.sqlite", FIRST, SECOND) as database:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(grow, ["SELECT 1"] * 20))
        with pytest.raises(sqlite3.OperationalError):
            grow("DROP TABLE missing")
        assert rows(database) == [("a;b", 27)]
