"""Sleeping until a file can be read, or until another thread rings."""

import selectors
import socket
from collections.abc import Iterable
from contextlib import suppress
from typing import Protocol


class HasFileno(Protocol):
    def fileno(self) -> int: ...


Readable = HasFileno | int
_LONGEST_SLEEP_S = 86_400.0  # poll() counts milliseconds in 32 bits.


class Doorbell:
    def __init__(self) -> None:
        self._sockets: tuple[socket.socket, socket.socket] | None = None  # Made by the first wait.
        self._rung = False

    def ring(self) -> None:
        """Safe from any thread or signal handler, and nearly free if already rung."""
        if not self._rung:
            self._rung = True
            if sockets := self._sockets:
                with suppress(OSError):  # Closed meanwhile.
                    sockets[1].send(b"\0")

    def wait(self, readables: Iterable[Readable], timeout: float) -> None:
        if self._sockets is None:
            self._sockets = socket.socketpair()
            self._sockets[0].setblocking(False)
        bell = self._sockets[0]
        if not self._rung:
            with selectors.PollSelector() as selector:
                for readable in (bell, *readables):
                    with suppress(KeyError, ValueError, OSError):  # Watched twice, or closed.
                        selector.register(readable, selectors.EVENT_READ)
                selector.select(min(timeout, _LONGEST_SLEEP_S))
        with suppress(BlockingIOError):
            bell.recv(4096)
        # A ring just before this line is not lost: the step that follows finds its cause.
        self._rung = False

    def close(self) -> None:
        sockets, self._sockets = self._sockets, None
        for each in sockets or ():
            each.close()
