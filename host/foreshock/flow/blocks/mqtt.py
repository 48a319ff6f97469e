"""Blocks that take messages from a broker and give messages to it."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from foreshock.flow.block import Block, Output, receives
from foreshock.flow.mqtt import MqttConnection, MqttMessage, check_filter
from foreshock.flow.packet import Packet
from foreshock_codegen.files import Settings


class MqttInParams(Settings):
    topics: tuple[Annotated[str, AfterValidator(check_filter)], ...] = Field(min_length=1)
    qos: Literal[0, 1] = 1


class MqttSource(Block):
    """Emits what the connection has already received. Each topic is a stream."""

    messages = Output(MqttMessage)

    def listen(self, filters: Iterable[str], qos: int = 1) -> None:
        """For a subclass to call from `open`."""
        self._connection = self.context.resource(MqttConnection)
        self._subscription = self._connection.subscribe(filters, qos)

    def poll(self) -> None:
        inbox = self._subscription.inbox
        while inbox:
            message = inbox.popleft()
            self.messages.emit(message, stream=message.topic)

    def close(self) -> None:
        self._connection.unsubscribe(self._subscription)


class MqttIn(MqttSource):
    params: MqttInParams

    def open(self) -> None:
        self.listen(self.params.topics, self.params.qos)


class MqttOutParams(Settings):
    qos: Literal[0, 1] = 1
    retain: bool = False


class MqttOut(Block):
    params: MqttOutParams

    def open(self) -> None:
        self._connection = self.context.resource(MqttConnection)

    @receives(MqttMessage)
    def messages(self, packet: Packet[MqttMessage]) -> None:
        self._connection.publish(packet.value, qos=self.params.qos, retain=self.params.retain)
