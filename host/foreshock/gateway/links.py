"""The gateway's ends of the fleet's MQTT links."""

import logging

from paho.mqtt import client as paho
from pydantic import Field

from foreshock.fleet.brokers import brokers_of
from foreshock.fleet.fleet import Fleet
from foreshock.fleet.keys import keys_of
from foreshock.fleet.wire import Topics
from foreshock.flow import Block, Context, MqttConnection, MqttMessage, Output, Packet, receives
from foreshock.flow.mqtt_endpoint import Endpoint
from foreshock.flow.mqtt_intake import MqttIntake
from foreshock_codegen.errors import ForeshockError, InputError
from foreshock_codegen.files import Settings

log = logging.getLogger(__name__)


class _FleetEndpoint(Endpoint):
    broker: int

    def sign_in(self, client: paho.Client, context: Context) -> None:
        fleet = context.resource(Fleet)
        client.username_pw_set(*keys_of(fleet).gateway_login(fleet.spec.name))
        if tls := brokers_of(fleet)[self.broker].tls:
            client.tls_set_context(tls)


class BrokerInParams(Settings):
    broker: int = Field(default=0, ge=0)  # An index into the fleet's [[brokers]].


class BrokerIn(Block):
    """The nodes' messages on one broker, which keeps each until it is in the flow's store."""

    params: BrokerInParams
    messages = Output(MqttMessage)

    def open(self) -> None:
        spec, index = self.context.resource(Fleet).spec, self.params.broker
        if index >= len(spec.brokers):
            problem = f"the gateway was started with no brokers[{index}]"
            raise InputError(problem, remedy="Start it again.")
        address = spec.brokers[index]
        endpoint = _FleetEndpoint(host=address.host, port=address.port, broker=index)
        # A managed broker starts afresh with us, and nodes send it their picks again.
        self._intake = MqttIntake(
            endpoint, {Topics(spec.name).uplink: 1}, self.context, may_forget=address.managed
        )

    def poll(self) -> None:
        for topic, payload in self._intake.take(self.context.room):
            self.messages.emit(MqttMessage(topic, payload), stream=topic)

    def after_checkpoint(self) -> None:
        self._intake.acknowledge()

    def close(self) -> None:
        self._intake.close()


class FleetOut(Block):
    """Answers nodes at once or never. An outbox would only make the time that they hear wrong."""

    def open(self) -> None:
        self._connection = self.context.resource(MqttConnection)

    @receives(MqttMessage)
    def messages(self, packet: Packet[MqttMessage]) -> None:
        try:
            self._connection.publish(packet.value, qos=0)
        except ForeshockError as error:
            log.info("%s; the node will ask again", error)
