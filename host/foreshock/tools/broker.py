"""A private Mosquitto on loopback."""

import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from foreshock.tools.process import log_tail, supervised
from foreshock.tools.programs import MOSQUITTO
from foreshock_codegen.errors import ForeshockError

LOOPBACK = "127.0.0.1"
_START_TIMEOUT_S = 60
_FREE_PORT_ATTEMPTS = 3

# Without an in-flight limit a ping's answer follows every earlier message, which the replay's
# barrier relies on.
_CONFIGURATION = """\
listener {port} {host}
allow_anonymous true
persistence false
set_tcp_nodelay true
max_inflight_messages 0
max_queued_messages 0
log_dest stderr
"""


@dataclass(frozen=True)
class Broker:
    host: str
    port: int


@contextmanager
def start_broker(port: int | None = None) -> Iterator[Broker]:
    """Run Mosquitto on `port`, or on any free one, until the block ends."""
    launcher = MOSQUITTO.require()
    with tempfile.TemporaryDirectory(prefix="foreshock-broker-") as scratch:
        settings, log = Path(scratch, "mosquitto.conf"), Path(scratch, "mosquitto.log")
        # Another program can take a free port before Mosquitto binds it.
        for _ in range(1 if port else _FREE_PORT_ATTEMPTS):
            broker = Broker(LOOPBACK, port or _free_port())
            settings.write_text(_CONFIGURATION.format(host=broker.host, port=broker.port))
            with supervised([*launcher.command, "-c", str(settings)], log) as process:
                if _came_up(process, log):
                    yield broker
                    return
        raise ForeshockError(f"Mosquitto did not start on port {broker.port}:\n{log_tail(log)}")


def _free_port() -> int:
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
