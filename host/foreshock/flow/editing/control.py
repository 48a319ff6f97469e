"""The socket through which commands reach a running flow: one line of JSON each way."""

import hashlib
import json
import os
import socket
import stat
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from foreshock_codegen.errors import ForeshockError, InputError

Message = dict[str, Any]

_VERSION = 1
_LONGEST_REQUEST = 1 << 20  # Bytes.
_CLIENT_PATIENCE_S = 60.0
_SERVER_PATIENCE_S = 2.0


class NotRunningError(ForeshockError):
    """Nothing listens for this flow file."""


def socket_path(flow: Path) -> Path:
    """Not beside the flow or under TMPDIR: a socket's path may have only about 100 bytes."""
    folder = Path(f"/tmp/foreshock-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise ForeshockError(f"{folder} is not a folder that only you can open. Remove it.")
    return folder / f"{hashlib.sha256(bytes(flow.resolve())).hexdigest()[:24]}.sock"


def ask(flow: Path, request: Message) -> Message:
    """Send a request to the process that runs the flow. Its refusal is raised here."""
    line = _line(request | {"version": _VERSION})
    if len(line) > _LONGEST_REQUEST:
        raise InputError("the batch is longer than 1 MiB", remedy="Change the flow's file instead.")
    with _connect(flow) as connection, connection.makefile("rb") as replies:
        try:
            connection.sendall(line)
            reply: Message = json.loads(replies.readline())
        except (OSError, ValueError):
            raise ForeshockError(f"{flow}: the flow stopped, or is too busy to answer") from None
    if "error" in reply:
        raise (InputError if reply["bad_input"] else ForeshockError)(reply["error"])
    return reply


class ControlServer:
    """A thread reads requests, so that a slow client holds up no packet. `serve` answers them."""

    def __init__(self, flow: Path) -> None:
        self._flow = flow
        self.wake: Callable[[], object] = lambda: None  # Called when a request is waiting.
        self._path = socket_path(flow)
        self._requests: deque[tuple[socket.socket, bytes]] = deque()
        self._thread = threading.Thread(target=self._accept, name="flow-control", daemon=True)
        self._closing = False

    def __enter__(self) -> Self:
        with suppress(NotRunningError), _connect(self._flow):
            raise ForeshockError(f"{self._flow} is running already")
        self._path.unlink(missing_ok=True)  # Left by a process that was killed.
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(self._path))
        self._path.chmod(0o600)
        self._listener.listen()
        self._listener.settimeout(_SERVER_PATIENCE_S)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing = True
        with suppress(ForeshockError):
            _connect(self._flow).close()  # Ends the thread's wait.
        self._thread.join()
        self._path.unlink(missing_ok=True)
        self._listener.close()
        for connection, _ in self._requests:
            connection.close()

    def serve(self, answer: Callable[[Message], Message]) -> None:
        while self._requests:
            connection, line = self._requests.popleft()
            with connection:
                try:
                    reply = answer(_request(line))
                except ForeshockError as error:
                    reply = {"error": str(error), "bad_input": isinstance(error, InputError)}
                with suppress(OSError):  # The client has given up.
                    connection.sendall(_line(reply))

    def _accept(self) -> None:
        while not self._closing:
            with suppress(OSError):
                self._receive(self._listener.accept()[0])

    def _receive(self, connection: socket.socket) -> None:
        connection.settimeout(_SERVER_PATIENCE_S)
        with suppress(OSError), connection.makefile("rb") as lines:
            if line := lines.readline(_LONGEST_REQUEST):
                self._requests.append((connection, line))
                self.wake()
                return
        connection.close()


def _connect(flow: Path) -> socket.socket:
    path = socket_path(flow)
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(_CLIENT_PATIENCE_S)
    try:
        connection.connect(str(path))
    except (FileNotFoundError, ConnectionRefusedError):
        connection.close()
        raise NotRunningError(
            f"{flow} is not running. Start it with `foreshock flow run`, or change the file."
        ) from None
    return connection


def _request(line: bytes) -> Message:
    with suppress(ValueError, RecursionError):
        request = json.loads(line)
        if isinstance(request, dict) and request.get("version") == _VERSION:
            return request
    raise InputError("the flow cannot read the request", remedy="Use the foreshock that runs it.")


def _line(message: Message) -> bytes:
    return json.dumps(message, default=str).encode() + b"\n"
