"""One connection to a broker, shared by blocks and pumped by the engine's owner."""

import logging
import select
import socket
import ssl
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from foreshock.flow.packet import packet_type
from foreshock_codegen.errors import ForeshockError

log = logging.getLogger("foreshock.flow")

MAX_UNACKNOWLEDGED = 10_000  # Well short of the 65,535 packet ids.
_READS_PER_POLL = 1000  # So that a flood cannot starve the engine or fill memory.
_RETRY_SECONDS = (0.25, 30.0)  # The first pause between attempts to reconnect, and the longest.
_BARRIER_FILTER = "foreshock/barrier"


@packet_type("mqtt_message")
@dataclass(frozen=True, slots=True)
class MqttMessage:
    topic: str
    payload: bytes


@dataclass(eq=False)
class Subscription:
    filters: tuple[str, ...]
    qos: int
    inbox: deque[MqttMessage] = field(default_factory=deque)


def check_filter(text: str) -> str:
    levels = text.split("/")
    if not text or "\0" in text or len(text.encode()) > 0xFFFF:
        raise ValueError("a topic filter has 1 to 65,535 bytes, none of them zero")
    if "#" in levels[:-1] or any(len(level) > 1 and {*level} & {"+", "#"} for level in levels):
        raise ValueError("+ and # must each fill a whole level, and # must come last")
    return text


def check_topic(text: str) -> str:
    if not text or len(text.encode()) > 0xFFFF or {*text} & {"+", "#", "\0"}:
        raise ValueError("a topic has 1 to 65,535 bytes, none of them +, # or zero")
    return text


class MqttConnection:
    """MQTT 3.1.1 with no thread of its own. A context manager: it connects on entry."""

    def __init__(
        self,
        host: str,
        port: int,
        client_id: str,
        *,
        keepalive: int = 600,
        timeout: float = 60.0,
        sign_in: Callable[[paho.Client], object] | None = None,
    ) -> None:
        """`timeout` is how long, in wall seconds, the broker may take to answer.

        `sign_in` may give the client credentials and TLS.
        """
        self._name = f"the MQTT broker at {host}:{port}"
        self._timeout = timeout
        self._subscriptions: list[Subscription] = []
        self._requested: dict[int | None, list[str]] = {}  # Filters, by SUBSCRIBE packet id.
        self._refusal: str | None = None
        self._last_unsuback: int | None = None
        self._unacknowledged: set[int] = set()  # Packet ids of our QoS 1 messages.
        self._received_qos_1 = False
        self._retry_at = 0.0
        self._retry_pause = _RETRY_SECONDS[0]
        client = self._client = paho.Client(
            CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False
        )
        # With no window of our own, all that we publish is on the wire ahead of the barrier.
        client.max_inflight_messages_set(0)
        client.on_socket_open = disable_nagle
        client.on_connect = self._on_connect
        client.on_message = self._on_message
        client.on_publish = self._on_publish
        client.on_subscribe = self._on_subscribe
        client.on_unsubscribe = self._on_unsubscribe
        if sign_in:
            sign_in(client)
        client.connect_async(host, port, keepalive)

    def __enter__(self) -> Self:
        try:
            self._client.reconnect()
        except OSError as error:
            raise ForeshockError(f"cannot reach {self._name}: {error}. Is it running?") from error
        try:
            self._pump_until(lambda: self.connected, time.monotonic() + self._timeout)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._client.disconnect()
        if (stream := self._client.socket()) is not None:
            stream.close()

    @property
    def connected(self) -> bool:
        return self._client.is_connected() and self._client.socket() is not None

    def subscribe(self, filters: Iterable[str], qos: int = 1) -> Subscription:
        """In force on return if connected, and renewed on every reconnection."""
        subscription = Subscription(tuple(map(check_filter, filters)), qos)
        self._subscriptions.append(subscription)
        if self.connected:
            self._request(subscription.filters)
            self._pump_until(lambda: not self._requested, time.monotonic() + self._timeout)
        return subscription

    def unsubscribe(self, subscription: Subscription) -> None:
        self._subscriptions.remove(subscription)
        if unused := sorted(set(subscription.filters) - self._wanted().keys()):
            self._client.unsubscribe(unused)

    def publish(self, message: MqttMessage, *, qos: int = 1, retain: bool = False) -> None:
        """While the broker is away, QoS 1 is held for its return and QoS 0 is an error."""
        if self.connected:
            self._pump_until(self._has_room, time.monotonic() + self._timeout)
        if self.connected or (qos and len(self._unacknowledged) < MAX_UNACKNOWLEDGED):
            sent = self._client.publish(message.topic, message.payload, qos, retain)
            if sent.rc != MQTTErrorCode.MQTT_ERR_QUEUE_SIZE:
                if qos:
                    self._unacknowledged.add(sent.mid)
                return
        raise ForeshockError(f"{self._name} is away, so a message to {message.topic!r} is lost")

    def sync(self) -> None:
        """Return once the broker has handled all we sent, and we hold all it had queued for us.

        For replays, where the other clients stand still meanwhile. A lost connection is an error.
        """
        deadline = time.monotonic() + self._timeout
        self._received_qos_1 = True
        # A broker holds QoS 1 messages back until earlier ones are acknowledged, and its answer
        # overtakes those. So go round again until a round brings none.
        while self._received_qos_1:
            self._received_qos_1 = False
            self._round_trip(deadline)

    def poll(self, timeout: float) -> None:
        """Wait up to `timeout` seconds for traffic and take it. Pings and reconnects as needed."""
        if self._client.socket() is None and not self._reconnect():
            time.sleep(timeout)
            return
        was_connected = self.connected
        for attempt in range(_READS_PER_POLL):
            if not self._transfer(0.0 if attempt else timeout):
                break
        self._client.loop_misc()
        if was_connected and not self.connected:
            log.warning("lost the connection to %s; reconnecting", self._name)
        if self._refusal:
            log.warning("%s refused %s", self._name, self._refusal)
            self._refusal = None

    def _has_room(self) -> bool:
        return len(self._unacknowledged) < MAX_UNACKNOWLEDGED and not self._client.want_write()

    def _round_trip(self, deadline: float) -> None:
        """A broker answers in order, and must answer an UNSUBSCRIBE that changes nothing."""
        unused = _BARRIER_FILTER
        while unused in self._wanted():
            unused += "/"
        self._last_unsuback = None
        _, packet_id = self._client.unsubscribe(unused)
        self._pump_until(
            lambda: packet_id is not None and self._last_unsuback == packet_id, deadline
        )

    def _pump_until(self, done: Callable[[], bool], deadline: float) -> None:
        while not done() and not self._refusal:
            if self._client.socket() is None:
                raise ForeshockError(f"lost the connection to {self._name}")
            remaining = deadline - time.monotonic()
            if remaining <= 0:
                raise ForeshockError(f"{self._name} did not answer within {self._timeout:g} s")
            self._transfer(remaining)
        if refusal := self._refusal:
            self._refusal = None
            raise ForeshockError(f"{self._name} refused {refusal}")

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

    def _reconnect(self) -> bool:
        if time.monotonic() < self._retry_at:
            return False
        self._retry_at = time.monotonic() + self._retry_pause
        self._retry_pause = min(2 * self._retry_pause, _RETRY_SECONDS[1])
        try:
            self._client.reconnect()
        except OSError as error:
            log.info("cannot reach %s: %s", self._name, error)
            return False
        return True

    def _wanted(self) -> dict[str, int]:
        """Each filter in use, with the highest QoS asked for it."""
        by_qos = sorted(self._subscriptions, key=lambda subscription: subscription.qos)
        return {text: each.qos for each in by_qos for text in each.filters}

    def _request(self, filters: Iterable[str]) -> None:
        wanted = self._wanted()
        if requests := [(text, wanted[text]) for text in filters]:
            _, packet_id = self._client.subscribe(requests)
            self._requested[packet_id] = [text for text, _ in requests]

    def _on_connect(self, _client: Any, _data: Any, _flags: Any, code: ReasonCode, _: Any) -> None:
        if code.is_failure:
            self._refusal = f"the connection: {code}"
            return
        self._retry_pause = _RETRY_SECONDS[0]
        self._requested.clear()
        self._request(self._wanted())

    def _on_message(self, _client: Any, _data: Any, received: paho.MQTTMessage) -> None:
        self._received_qos_1 |= received.qos > 0
        message = MqttMessage(received.topic, bytes(received.payload))
        for subscription in self._subscriptions:
            if any(paho.topic_matches_sub(text, message.topic) for text in subscription.filters):
                subscription.inbox.append(message)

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
