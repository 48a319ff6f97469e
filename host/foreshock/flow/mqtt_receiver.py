"""A connection that only takes messages, never waits, and acknowledges when told to."""

import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from foreshock.flow.block import Unavailable
from foreshock.flow.mqtt_link import disable_nagle

KEEPALIVE_SECONDS = 60
_READS_PER_PACKET = 2  # paho gives up on a large packet after 100 pieces, and must be asked again.

Arrival = tuple[str, bytes, int, bool]  # Topic, payload, packet id (0 at QoS 0) and DUP flag.


class MqttReceiver:
    """Lasts for one connection: when that fails, `check` raises and the block makes another."""

    def __init__(
        self, client_id: str, wanted: Mapping[str, int], held: Mapping[str, int], *, durable: bool
    ) -> None:
        """`wanted` and `held` give the QoS by filter: to have, and as the session last had them.

        If `durable`, the broker keeps our session, and with it all that we have not acknowledged.
        """
        self.socket: Any = None  # Set once the connection is ours to read.
        self.new_session = False  # The broker knew nothing of us.
        self.subscribed = False
        self._wanted, self._held = wanted, held
        self._inbox: list[Arrival] = []
        self._problem: str | None = None
        self._closed = False
        self._handover = threading.Lock()
        client = self.client = paho.Client(
            CallbackAPIVersion.VERSION2,
            client_id,
            clean_session=not durable,
            manual_ack=durable,
            reconnect_on_failure=False,
        )
        client.on_socket_open = disable_nagle
        client.on_connect = self._on_connect
        client.on_subscribe = self._on_subscribe
        client.on_message = self._on_message

    def connect(self, host: str, port: int, wake: Callable[[], object]) -> None:
        """Looking the name up and shaking hands may take seconds, so a thread does that much."""
        self._name = f"the MQTT broker at {host}:{port}"
        self.client.connect_async(host, port, KEEPALIVE_SECONDS)
        threading.Thread(target=self._dial, args=(wake,), daemon=True).start()

    def receive(self, limit: int) -> list[Arrival]:
        if self.socket is None:
            return []
        client, inbox, misses = self.client, self._inbox, 0
        while (count := len(inbox)) < limit and misses < _READS_PER_PACKET:
            if client.loop_read():
                break
            misses = misses + 1 if len(inbox) == count else 0
        self._inbox = []
        self.keep_alive()
        return inbox

    def acknowledge(self, packet_ids: Iterable[int]) -> None:
        for packet_id in packet_ids:
            self.client.ack(packet_id, 1)

    def keep_alive(self) -> None:
        if self.socket is not None:
            self.client.loop_misc()
            if self.client.want_write():
                self.client.loop_write()

    @property
    def failed(self) -> bool:
        return bool(self._problem) or (self.socket is not None and self.client.socket() is None)

    def check(self) -> None:
        if self.failed:
            raise Unavailable(self._problem or f"lost the connection to {self._name}")

    def close(self) -> None:
        with self._handover:
            self._closed = True
            if self.socket is not None:
                self.client.disconnect()
                self.socket.close()

    def _dial(self, wake: Callable[[], object]) -> None:
        try:
            self.client.reconnect()
        except (OSError, ValueError) as error:
            self._problem = f"cannot reach {self._name}: {error}"
        with self._handover:
            stream = self.client.socket()
            if not self._closed:
                self.socket = stream
                if stream is None:
                    self._problem = self._problem or f"lost the connection to {self._name}"
                wake()
            elif stream is not None:
                stream.close()

    def _on_message(self, _client: Any, _data: Any, message: paho.MQTTMessage) -> None:
        """Each of paho's messages carries a lock and more, too heavy to keep by the thousand."""
        self._inbox.append((message.topic, bytes(message.payload), message.mid, message.dup))

    def _on_connect(self, _client: Any, _data: Any, flags: Any, code: ReasonCode, _: Any) -> None:
        if code.is_failure:
            self._problem = f"{self._name} refused the connection: {code}"
            return
        self.new_session = not flags.session_present
        held = {} if self.new_session else self._held
        if unwanted := sorted(held.keys() - self._wanted.keys()):
            self.client.unsubscribe(unwanted)
        # To subscribe again to what the session holds would bring its retained messages again.
        if missing := sorted(self._wanted.items() - held.items()):
            self.client.subscribe(missing)
        self.subscribed = not missing

    def _on_subscribe(
        self, _client: Any, _data: Any, _id: int, codes: list[ReasonCode], _: Any
    ) -> None:
        if any(code.is_failure for code in codes):
            self._problem = f"{self._name} refused a subscription to {', '.join(self._wanted)}"
        else:
            self.subscribed = True
