"""A typed dataflow engine on one thread, pumped by its owner. The manual is docs/flow.md."""

from foreshock.flow.block import AsInput, Block, Output, Unavailable, receives
from foreshock.flow.blocks.mqtt import MqttIn, MqttOut
from foreshock.flow.context import Context
from foreshock.flow.engine import Engine
from foreshock.flow.function import function_block
from foreshock.flow.graph import Graph, check
from foreshock.flow.hooks import DeadLetter, Hooks
from foreshock.flow.metrics import BlockMetrics, FlowMetrics
from foreshock.flow.mqtt import MqttConnection, MqttMessage
from foreshock.flow.packet import Batch, Container, Packet, packet_type
from foreshock.flow.registry import Registry
from foreshock.flow.snapshot import Snapshot
from foreshock.flow.spec import FlowSpec
from foreshock.flow.timers import Timer

__all__ = [
    "AsInput",
    "Batch",
    "Block",
    "BlockMetrics",
    "Container",
    "Context",
    "DeadLetter",
    "Engine",
    "FlowMetrics",
    "FlowSpec",
    "Graph",
    "Hooks",
    "MqttConnection",
    "MqttIn",
    "MqttMessage",
    "MqttOut",
    "Output",
    "Packet",
    "Registry",
    "Snapshot",
    "Timer",
    "Unavailable",
    "check",
    "function_block",
    "packet_type",
    "receives",
]
