"""Carries emulated nodes' serial bytes to a real broker, in step with the virtual clock.

A broker answers each client in order, so the answer to a ping of our own shows that it has handled
all that came before. Nodes go one at a time, which makes the order of delivery repeatable.
"""

import re
import socket
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from foreshock.tools.broker import Broker
from foreshock_codegen.errors import ForeshockError

_CONNECT, _CONNACK, _PUBLISH = 1, 2, 3
_PINGREQ, _PINGRESP = b"\xc0\x00", b"\xd0\x00"
_CONNECT_START = re.compile(rb"\x10.\x00\x04MQTT\x04", re.DOTALL)
_KEEPALIVE_AT = 10  # In a CONNECT with a one-byte length.
_ANSWER_TIMEOUT_S = 120


def split_packets(stream: bytearray) -> Iterator[bytes]:
    """Remove and yield the whole MQTT packets at the front of `stream`."""
    while True:
        length = 0
        for place, byte in enumerate(stream[1:5]):
            length |= (byte & 0x7F) << 7 * place
            if byte < 0x80:
                break
        else:
            return
        if len(stream) < (size := 2 + place + length):
            return
        packet = bytes(stream[:size])
        del stream[:size]
        yield packet


class _Link:
    """One node's connection."""

    def __init__(self, broker: Broker) -> None:
        self._address = (broker.host, broker.port)
        self._socket: socket.socket | None = None
        self._from_node = bytearray()
        self._from_broker = bytearray()
        self._ping_is_ours: deque[bool] = deque()
        self.downlink = bytearray()

    def forward(self, uplink: bytes) -> bool:
        """Returns, once the broker has handled the bytes, whether they published anything."""
        self._from_node += uplink
        packets = list(self._split())
        for packet in packets:
            if packet[0] >> 4 == _CONNECT:
                self._connect(packet)
            elif self._socket:
                if packet == _PINGREQ:
                    self._ping_is_ours.append(False)
                self._socket.sendall(packet)
        if packets:
            self.ping()
            self.await_answer()
        return any(packet[0] >> 4 == _PUBLISH for packet in packets)

    def _split(self) -> Iterator[bytes]:
        """A node that starts a new session abandons the packet that it was sending."""
        while found := _CONNECT_START.search(self._from_node, 1):
            yield from split_packets(self._from_node[: found.start()])
            del self._from_node[: found.start()]
        yield from split_packets(self._from_node)

    def _connect(self, packet: bytes) -> None:
        self.close()
        self._socket = socket.create_connection(self._address, _ANSWER_TIMEOUT_S)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # The broker would time the keepalive on the wall clock, and drop nodes on a slow host.
        self._socket.sendall(packet[:_KEEPALIVE_AT] + b"\xff\xff" + packet[_KEEPALIVE_AT + 2 :])

    def ping(self) -> None:
        if self._socket:
            self._ping_is_ours.append(True)
            self._socket.sendall(_PINGREQ)

    def await_answer(self) -> None:
        while self._socket and self._ping_is_ours:
            if not (received := self._socket.recv(65536)):
                raise ConnectionError("it closed a node's connection")
            self._from_broker += received
            for packet in split_packets(self._from_broker):
                if packet[0] >> 4 == _CONNACK and packet[-1]:
                    raise ConnectionError(f"it refused a node, with return code {packet[-1]}")
                if packet != _PINGRESP or not self._ping_is_ours.popleft():
                    self.downlink += packet

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None
        self._from_broker.clear()
        self._ping_is_ours.clear()


class Bridge:
    """A context manager. Each node gets a connection of its own when it sends CONNECT."""

    def __init__(self, broker: Broker, nodes: int) -> None:
        self._broker = broker
        self._links = [_Link(broker) for _ in range(nodes)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for link in self._links:
            link.close()

    def forward(self, uplinks: Sequence[bytes]) -> bool:
        """Hand each node's bytes to the broker. Returns whether any node published."""
        with self._naming_the_broker():
            pairs = zip(self._links, uplinks, strict=True)
            return sum(link.forward(uplink) for link, uplink in pairs if uplink) > 0

    def drain(self) -> None:
        """Fetch all that the broker has queued for the nodes."""
        with self._naming_the_broker():
            for link in self._links:
                link.ping()
            for link in self._links:
                link.await_answer()

    def take_downlinks(self) -> list[bytes]:
        downlinks = [bytes(link.downlink) for link in self._links]
        for link in self._links:
            link.downlink.clear()
        return downlinks

    @contextmanager
    def _naming_the_broker(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            address = f"{self._broker.host}:{self._broker.port}"
            raise ForeshockError(f"lost the MQTT broker at {address}: {error}") from error
