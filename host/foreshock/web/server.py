"""Serves an application from a thread, while the flow keeps the main one."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from foreshock_codegen.errors import InputError

LOOPBACK = "127.0.0.1"
_LAST_REQUESTS_S = 5


def listen(port: int) -> socket.socket:
    """Port 0 is any free one. Clients wait in the socket's queue until `serve`."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"cannot listen on port {port}: {error.strerror}",
            remedy="Stop what listens there, or choose another with gateway.port or --port.",
        ) from error


@contextmanager
def serve(app: FastAPI, listener: socket.socket) -> Iterator[str]:
    """Yields the server's URL."""
    config = uvicorn.Config(
        app, log_config=None, access_log=False, timeout_graceful_shutdown=_LAST_REQUESTS_S
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
    url = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
    thread.start()
    try:
        yield url
    finally:
        server.should_exit = True
        thread.join()
