"""The connection to one broker, which its owner pumps and which comes back after a loss."""

import logging
import select
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from foreshock_codegen.errors import ForeshockError

log = logging.getLogger("foreshock.flow")

MAX_UNACKNOWLEDGED = 10_000  # Well short of the 65,535 packet ids.
_READS_PER_POLL = 1000  # So that a flood cannot starve the engine or fill memory.
# The first pause between attempts to reconnect, and the longest. Nodes count on our being back at
# a restarted broker within 20 s.
_RETRY_SECONDS = (0.25, 5.0)
_BARRIER_FILTER = "foreshock/barrier"


@dataclass(frozen=True)
class MqttServer:
    host: str
    port: int
    sign_in: Callable[[paho.Client], object] | None = None
    """May give the client credentials and TLS."""


@dataclass(frozen=True)
class Session:
    """What all the links of a connection share."""

    client_id: str
    keepalive: int
    timeout: float
    resumes: bool
    wanted: Callable[[], Mapping[str, int]]
    deliver: Callable[[str, bytes], None]


class MqttLink:
    def __init__(self, server: MqttServer, session: Session) -> None:
        self.name = f"the MQTT broker at {server.host}:{server.port}"
        self._session = session
        self._requested: dict[int | None, list[str]] = {}  # Filters, by SUBSCRIBE packet id.
        self._refusal: str | None = None
        self._last_unsuback: int | None = None
        self._unacknowledged: set[int] = set()  # Packet ids of our QoS 1 messages.
        self._received_qos_1 = False
        self._retry_at = 0.0
        self._retry_pause = _RETRY_SECONDS[0]
        self._dialling: threading.Thread | None = None  # While it runs, the client is its own.
        client = self._client = paho.Client(
            CallbackAPIVersion.VERSION2,
            session.client_id,
            clean_session=not session.resumes,
            reconnect_on_failure=False,
        )
        # With no window of our own, all that we publish is on the wire ahead of the barrier.
        client.max_inflight_messages_set(0)
        client.on_socket_open = disable_nagle
        client.on_connect = self._on_connect
        client.on_message = self._on_message
        client.on_publish = self._on_publish
        client.on_subscribe = self._on_subscribe
        client.on_unsubscribe = self._on_unsubscribe
        if server.sign_in:
            server.sign_in(client)
        client.connect_async(server.host, server.port, session.keepalive)

    def open(self) -> None:
        try:
            self._client.reconnect()
        except ssl.SSLError as error:
            raise ForeshockError(
                f"no TLS with {self.name}: {error}. Check tls, ca_file and the host's name."
            ) from error
        except (OSError, ValueError) as error:
            raise ForeshockError(f"cannot reach {self.name}: {error}. Is it running?") from error
        self._pump_until(lambda: self.connected)

    def close(self) -> None:
        self._await_dialling()
        self._client.disconnect()
        if (stream := self._client.socket()) is not None:
            stream.close()

    @property
    def stream(self) -> Any:
        return None if self._dialling else self._client.socket()

    @property
    def connected(self) -> bool:
        return self.stream is not None and self._client.is_connected()

    def subscribe(self, filters: Iterable[str]) -> None:
        self._request(filters)
        self._pump_until(lambda: not self._requested)

    def unsubscribe(self, filters: list[str]) -> None:
        self._client.unsubscribe(filters)

    def await_room(self) -> None:
        self._pump_until(self._has_room)

    def publish(self, topic: str, payload: bytes, qos: int, retain: bool) -> None:
        self._await_dialling()
        if self.connected or (qos and len(self._unacknowledged) < MAX_UNACKNOWLEDGED):
            sent = self._client.publish(topic, payload, qos, retain)
            if sent.rc != MQTTErrorCode.MQTT_ERR_QUEUE_SIZE:
                if qos:
                    self._unacknowledged.add(sent.mid)
                return
        raise ForeshockError(f"{self.name} is away, so a message to {topic!r} is lost")

    def sync(self) -> None:
        deadline = time.monotonic() + self._session.timeout
        self._received_qos_1 = True
        # A broker holds QoS 1 messages back until earlier ones are acknowledged, and its answer
        # overtakes those. So go round again until a round brings none.
        while self._received_qos_1:
            self._received_qos_1 = False
            self._round_trip(deadline)

    def poll(self) -> bool:
        """Take what has come, and ping or reconnect as needed. False if nothing had come."""
        if self.stream is None and not self._redial():
            return False
        was_connected, reads = self.connected, 0
        while reads < _READS_PER_POLL and self._transfer(0.0):
            reads += 1
        self._client.loop_misc()
        if was_connected and not self.connected:
            log.warning("lost the connection to %s; reconnecting", self.name)
        if self._refusal:
            log.warning("%s refused %s", self.name, self._refusal)
            self._refusal = None
        return reads > 0

    def abandon(self) -> None:
        """Drop a connection that has stopped answering. Polling makes another."""
        if (stream := self.stream) is not None:
            with suppress(OSError):
                stream.shutdown(socket.SHUT_RDWR)
            while self._transfer(0.0):
                pass

    def _has_room(self) -> bool:
        return len(self._unacknowledged) < MAX_UNACKNOWLEDGED and not self._client.want_write()

    def _round_trip(self, deadline: float) -> None:
        """A broker answers in order, and must answer an UNSUBSCRIBE that changes nothing."""
        unused = _BARRIER_FILTER
        while unused in self._session.wanted():
            unused += "/"
        self._last_unsuback = None
        _, packet_id = self._client.unsubscribe(unused)
        self._pump_until(
            lambda: packet_id is not None and self._last_unsuback == packet_id, deadline
        )

    def _pump_until(self, done: Callable[[], bool], deadline: float | None = None) -> None:
        timeout = self._session.timeout
        deadline = deadline or time.monotonic() + timeout
        while not done() and not self._refusal:
            if self.stream is None:
                raise ForeshockError(f"lost the connection to {self.name}")
            remaining = deadline - time.monotonic()
            if remaining <= 0:
                raise ForeshockError(f"{self.name} did not answer within {timeout:g} s")
            self._transfer(remaining)
        if refusal := self._refusal:
            self._refusal = None
            raise ForeshockError(f"{self.name} refused {refusal}")

    def _transfer(self, timeout: float) -> bool:
        """Wait for the socket, then read and write a little. False if there was nothing to do."""
        client = self._client
        if (stream := client.socket()) is None:
            return False
        writers = [stream] if client.want_write() else []
        # What TLS has already decrypted no longer shows on the socket.
        decrypted = isinstance(stream, ssl.SSLSocket) and stream.pending()
        readable, writable, _ = select.select([stream], writers, [], 0 if decrypted else timeout)
        if readable or decrypted:
            client.loop_read()
        if client.want_write():
            client.loop_write()
        return bool(readable or writable or decrypted)

    def _redial(self) -> bool:
        """A host that is down takes seconds to say so, so a thread does the waiting."""
        if self._dialling is None and time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + self._retry_pause
            self._retry_pause = min(2 * self._retry_pause, _RETRY_SECONDS[1])
            self._dialling = threading.Thread(target=self._dial, daemon=True)
            self._dialling.start()
        if self._dialling and not self._dialling.is_alive():
            self._dialling = None
        return self.stream is not None

    def _dial(self) -> None:
        try:
            self._client.reconnect()
        except (OSError, ValueError) as error:
            log.debug("cannot reach %s: %s", self.name, error)

    def _await_dialling(self) -> None:
        if self._dialling:
            self._dialling.join()
            self._dialling = None

    def _request(self, filters: Iterable[str]) -> None:
        wanted = self._session.wanted()
        if requests := [(text, wanted[text]) for text in filters]:
            _, packet_id = self._client.subscribe(requests)
            self._requested[packet_id] = [text for text, _ in requests]

    def _on_connect(self, _client: Any, _data: Any, _flags: Any, code: ReasonCode, _: Any) -> None:
        if code.is_failure:
            self._refusal = f"the connection: {code}"
            return
        self._retry_pause = _RETRY_SECONDS[0]
        self._requested.clear()
        self._request(self._session.wanted())

    def _on_message(self, _client: Any, _data: Any, received: paho.MQTTMessage) -> None:
        self._received_qos_1 |= received.qos > 0
        self._session.deliver(received.topic, bytes(received.payload))

    def _on_publish(self, _client: Any, _data: Any, packet_id: int, *_: Any) -> None:
        self._unacknowledged.discard(packet_id)

    def _on_subscribe(
        self, _client: Any, _data: Any, packet_id: int, codes: list[ReasonCode], _: Any
    ) -> None:
        for text, code in zip(self._requested.pop(packet_id, ()), codes, strict=False):
            if code.is_failure:
                self._refusal = f"the subscription to {text!r}"

    def _on_unsubscribe(self, _client: Any, _data: Any, packet_id: int, *_: Any) -> None:
        self._last_unsuback = packet_id


def disable_nagle(_client: Any, _data: Any, stream: Any) -> None:
    """Or each small round trip would wait some 40 ms for a delayed acknowledgement."""
    stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
