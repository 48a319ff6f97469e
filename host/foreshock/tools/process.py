"""Child processes that never outlive us."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from foreshock_codegen.errors import ForeshockError

# Blocks until our end of its pipe closes, which the kernel does however we die.
_WATCHDOG = 'read -r _; kill -s KILL -- "-$1"'


@contextmanager
def supervised(
    command: Sequence[str], log: Path, environment: Mapping[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """Run `command` until the block ends, then kill it and all that it started.

    The child has a session of its own, so Ctrl-C reaches only us and the shutdown is orderly.
    """
    with log.open("wb") as output:
        try:
            child = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                cwd=log.parent,
                env={**os.environ, **(environment or {})},
                start_new_session=True,
            )
        except OSError as error:
            raise ForeshockError(f"cannot start {command[0]}: {error}") from error
    watchdog = None
    with child:
        try:
            watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG, "watchdog", str(child.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            yield child
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            if watchdog is not None:
                with watchdog:
                    watchdog.kill()


def log_tail(log: Path, lines: int = 15) -> str:
    """The end of a child's output, for an error message."""
    return "\n".join(log.read_text(errors="replace").strip().splitlines()[-lines:])
