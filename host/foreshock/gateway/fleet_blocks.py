"""Blocks that speak to a fleet. They need the resource `Directory`, and for gauges `Timeline`."""

from collections.abc import Mapping
from dataclasses import dataclass

from foreshock.fleet import wire
from foreshock.fleet.wire import messages
from foreshock.flow import (
    Block,
    Context,
    MqttMessage,
    Output,
    Packet,
    function_block,
    receives,
)
from foreshock.flow.blocks.mqtt import MqttSource
from foreshock.gateway.store import Reading
from foreshock.gateway.timeline import Timeline
from foreshock.quakes.model import Heartbeat, Pick, Shaking

_M_S2_PER_MICRO_G = 9.80665e-6


@dataclass(frozen=True)
class Directory:
    topics: wire.Topics
    names: Mapping[bytes, str]

    def name_of(self, node: bytes) -> str:
        """A node that the fleet file doesn't list goes by its id."""
        return self.names.get(node) or node.hex()


@dataclass(frozen=True)
class NodeMessage:
    node: str
    message: messages.Message


@dataclass(frozen=True)
class TimeRequest:
    node_id: bytes
    local_ms: int


class FleetIn(MqttSource):
    """All that the fleet's nodes send to the gateway."""

    def open(self) -> None:
        self.listen([self.context.resource(Directory).topics.uplink])


class FleetDecode(Block):
    """Frames to values in SI units. A frame that can't be read counts as a failure of the block."""

    everything = Output(NodeMessage)
    picks = Output(Pick)
    shaking = Output(Shaking)
    heartbeats = Output(Heartbeat)
    readings = Output(Reading)
    time_requests = Output(TimeRequest)

    def open(self) -> None:
        self._directory = self.context.resource(Directory)

    @receives(MqttMessage)
    def frames(self, packet: Packet[MqttMessage]) -> None:
        try:
            frame = wire.decode(packet.value.payload)
        except wire.WireError as error:  # However many come, they are no reason to restart.
            self.reject(packet.value, error)
            return
        node, message = self._directory.name_of(frame.sender), frame.message
        self.everything.emit(NodeMessage(node, message))
        match message:
            case messages.Pick():
                place = message.lat_e7 / 1e7, message.lon_e7 / 1e7
                self.picks.emit(Pick(node, message.time_ms / 1e3, *place, message.ratio_q8 / 256))
            case messages.Shaking():
                self.shaking.emit(_in_si_units(node, message))
            case messages.Health() if message.listening:
                place = message.lat_e7 / 1e7, message.lon_e7 / 1e7
                self.heartbeats.emit(Heartbeat(node, self.context.clock.now(), *place))
            case messages.Reading() if message.valid:
                time = self.context.resource(Timeline).time_at(message.time_ms / 1e3)
                self.readings.emit(Reading(time, node, message.value_e6 / 1e6))
            case messages.TimeRequest():
                self.time_requests.emit(TimeRequest(frame.sender, message.local_ms))


def _in_si_units(node: str, message: messages.Shaking) -> Shaking:
    return Shaking(
        station=node,
        pick_time=message.pick_time_ms / 1e3,
        duration_s=message.duration_ms / 1e3,
        pga=message.acceleration_ug * _M_S2_PER_MICRO_G,
        pgv=message.velocity_um_s / 1e6,
    )


@function_block
def time_server(request: TimeRequest, context: Context) -> MqttMessage:
    """Tells a node the gateway's time."""
    reply = messages.TimeReply(request.local_ms, round(context.clock.now() * 1000))
    inbox = context.resource(Directory).topics.inbox(request.node_id)
    return MqttMessage(inbox, wire.encode(wire.GATEWAY_ID, reply))
