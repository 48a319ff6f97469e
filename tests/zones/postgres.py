"""A PostgreSQL server of the tests' own, reachable only through a socket in a private folder."""

import json
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support import skip_optional

START_TIMEOUT_S = 60


class Database:
    def __init__(self, programs, folder):
        self._psql = [programs / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-h", folder]
        self._psql += ["-p", "5432", "-U", "tests", "postgres"]

    def attempt(self, script):
        plain = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        return subprocess.run(
            self._psql,
            input=script,
            env=plain | {"PGCLIENTENCODING": "UTF8"},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    def run(self, script):
        done = self.attempt(script)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def call(self, function, rows, timed):
        """The function's result for each row of arguments."""
        arguments = [f"(r->>{index})::float8" for index in range(len(rows[0]))]
        arguments[-1] += "::bigint" * timed
        query = (
            f"SELECT json_agg(foreshock_zones.{function}({', '.join(arguments)}) ORDER BY n) "
            f"FROM json_array_elements('{json.dumps(rows)}') WITH ORDINALITY AS given(r, n);"
        )
        return json.loads(self.run(query))


def _programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian and debian[-1])
    if not initdb:
        skip_optional("PostgreSQL is not installed")
    return Path(initdb).resolve().parent


def _account(folder):
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@contextmanager
def running():
    programs = _programs()
    # Not pytest's folder, which is closed to other users and may be too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, "stdout": subprocess.DEVNULL, **_account(folder)}
        create = ["-D", "data", "-U", "tests", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run([programs / "initdb", *create], check=True, **options)
        serve = ["-D", "data", "-F", "-k", folder, "-p", "5432", "-c", "listen_addresses="]
        with subprocess.Popen([programs / "postgres", *serve], **options) as server:
            try:
                yield _when_ready(Database(programs, folder), server)
            finally:
                server.send_signal(signal.SIGQUIT)


def _when_ready(database, server):
    deadline = time.monotonic() + START_TIMEOUT_S
    while database.attempt("SELECT 1").returncode != 0:
        assert server.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return database
