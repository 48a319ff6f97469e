"""A private Mosquitto on loopback."""

import os
import socket
import ssl
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from foreshock.tools.process import log_tail, supervised
from foreshock.tools.programs import MOSQUITTO
from foreshock_codegen.errors import ForeshockError

LOOPBACK = "127.0.0.1"
CONFIGURATION_FILE = "mosquitto.conf"
_START_TIMEOUT_S = 60
_FREE_PORT_ATTEMPTS = 3

# Without an in-flight limit a ping's answer follows every earlier message, which the replay's
# barrier relies on. With no limit to the queue, Mosquitto hangs up on whom the ACL denies.
PRIVATE_SETTINGS = """\
persistence false
set_tcp_nodelay true
max_inflight_messages 0
max_queued_messages 100000000
log_dest stderr
"""
_CONFIGURATION = "listener {port} {host}\nallow_anonymous true\n" + PRIVATE_SETTINGS


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    tls: ssl.SSLContext | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


class _NotStartedError(ForeshockError):
    pass


@contextmanager
def start_broker(port: int | None = None) -> Iterator[Broker]:
    """Run a Mosquitto that is open to all on `port`, or on any free one, until the block ends."""
    with ExitStack() as stack:
        # Another program can take a free port before Mosquitto binds it.
        for attempts_left in reversed(range(1 if port else _FREE_PORT_ATTEMPTS)):
            broker = Broker(LOOPBACK, port or free_port())
            settings = _CONFIGURATION.format(host=broker.host, port=broker.port)
            try:
                stack.enter_context(run_mosquitto({CONFIGURATION_FILE: settings}, broker.port))
                break
            except _NotStartedError:
                if not attempts_left:
                    raise
        yield broker


@contextmanager
def run_mosquitto(files: Mapping[str, str], port: int) -> Iterator[None]:
    """Run it in a private folder that holds `files`, by name, until the block ends."""
    launcher = MOSQUITTO.require()
    with tempfile.TemporaryDirectory(prefix="foreshock-broker-") as scratch:
        settings, log = Path(scratch, CONFIGURATION_FILE), Path(scratch, "mosquitto.log")
        for name, text in files.items():
            Path(scratch, name).touch(0o600)
            Path(scratch, name).write_text(text, encoding="utf-8")
        if os.geteuid() == 0:  # It would become another user, who may not read this folder.
            settings.write_text("user root\n" + files[CONFIGURATION_FILE], encoding="utf-8")
        with supervised([*launcher.command, "-c", str(settings)], log) as process:
            if not _came_up(process, log):
                raise _NotStartedError(f"Mosquitto did not start on port {port}:\n{log_tail(log)}")
            yield


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def _came_up(process: subprocess.Popen[bytes], log: Path) -> bool:
    """Reads the log rather than connecting, which would succeed against someone else's broker."""
    deadline = time.monotonic() + _START_TIMEOUT_S
    while process.poll() is None and time.monotonic() < deadline:
        if b" running" in log.read_bytes():
            return True
        time.sleep(0.01)
    return False
