"""The store's SQLite file: its tables, its format version, its lock and its transactions."""

import errno
import fcntl
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

from foreshock_codegen.errors import ForeshockError, InputError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"FSfl")
_WAL_BYTES = 4 << 20  # What the write-ahead log shrinks back to after a burst.
_SCHEMA = (
    "CREATE TABLE identity (flow TEXT NOT NULL)",
    "CREATE TABLE checkpoint (block TEXT PRIMARY KEY, data BLOB NOT NULL)",
    # Journals and outboxes. A row is a batch, which holds the items from `start` up to `stop`.
    """CREATE TABLE batches (log TEXT NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL,
        data BLOB NOT NULL, PRIMARY KEY (log, stop))""",
    """CREATE TABLE logs (log TEXT PRIMARY KEY, start INTEGER NOT NULL, stop INTEGER NOT NULL,
        mark BLOB NOT NULL)""",
    """CREATE TABLE dead_letters (id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL,
        block TEXT NOT NULL, pin TEXT, error TEXT NOT NULL, preview TEXT NOT NULL, packet BLOB,
        replay INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX to_replay ON dead_letters (id) WHERE replay",
)


class DiskFullError(ForeshockError):
    """A write found no room. It changed nothing, and may be tried again."""


def is_out_of_room(error: sqlite3.Error) -> bool:
    """A quota or a limit on file size reaches SQLite as a plain failure to write."""
    codes = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
    return error.sqlite_errorcode in codes


class Database:
    """A context manager. The one runner holds the lock; a `visitor` needs none, and makes none."""

    def __init__(self, path: Path, *, visitor: bool = False) -> None:
        self.path = path
        self._visitor = visitor

    def __enter__(self) -> Self:
        if self._visitor and not self.path.is_file():
            raise InputError("no such store", file=self.path, remedy="Run the flow first")
        with ExitStack() as opened:
            try:
                if not self._visitor:
                    self._lock(opened)
                self._connection = sqlite3.connect(self.path, isolation_level=None, timeout=30)
                opened.callback(self._connection.close)
                self._prepare()
            except (OSError, sqlite3.DatabaseError) as error:
                raise InputError(
                    f"cannot open the store: {error}",
                    file=self.path,
                    remedy="Check the disk, or name another file in faults.store",
                ) from error
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    def execute(self, statement: str, *arguments: Any) -> sqlite3.Cursor:
        return self._connection.execute(statement, arguments)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of it is on the disk when this returns, or none of it."""
        try:
            self.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.execute("COMMIT")
            finally:
                self._connection.rollback()
        except sqlite3.OperationalError as error:
            if is_out_of_room(error):
                raise DiskFullError(f"no room to write the store {self.path} ({error})") from error
            raise ForeshockError(f"cannot write the store {self.path}: {error}") from error

    def _lock(self, opened: ExitStack) -> None:
        """The kernel lets go of the lock however the process ends."""
        real = self.path.resolve()
        real.parent.mkdir(parents=True, exist_ok=True)
        lock = opened.enter_context(real.with_name(f"{real.name}-lock").open("a"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno != errno.EWOULDBLOCK:
                raise
            raise ForeshockError(
                f"another runner is using the store {self.path}. Stop that one first"
            ) from None

    def _prepare(self) -> None:
        is_new = not self.execute("SELECT 1 FROM sqlite_master").fetchone() and not self._visitor
        if not is_new:
            self._check_format()
        self.execute("PRAGMA journal_mode = WAL")
        self.execute("PRAGMA synchronous = FULL")
        self.execute("PRAGMA secure_delete = OFF")  # Some builds write zeros over all we trim.
        self.execute(f"PRAGMA journal_size_limit = {_WAL_BYTES}")
        if is_new:
            with self.transaction():
                for statement in _SCHEMA:
                    self.execute(statement)
                self.execute("INSERT INTO identity VALUES (?)", uuid.uuid4().hex)
                self.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                self.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        self.identity: str = self.execute("SELECT flow FROM identity").fetchone()[0]

    def _check_format(self) -> None:
        remedy = "Name another file in faults.store"
        if self.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise InputError("this is not the store of a flow", file=self.path, remedy=remedy)
        if (version := self.execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
            raise InputError(
                f"the store has format {version}, and this Foreshock reads {FORMAT_VERSION}",
                file=self.path,
                remedy=f"{remedy}, or run the Foreshock that wrote it",
            )
