"""A typed dataflow engine on one thread, pumped by its owner. The manual is docs/flow.md."""

from foreshock.flow.block import Block, Output, receives
from foreshock.flow.blocks.mqtt import MqttIn, MqttOut
from foreshock.flow.context import Context
from foreshock.flow.engine import Engine
from foreshock.flow.function import function_block
from foreshock.flow.graph import Graph, check
from foreshock.flow.metrics import BlockMetrics, FlowMetrics
from foreshock.flow.mqtt import MqttConnection, MqttMessage
from foreshock.flow.packet import Packet
from foreshock.flow.registry import Registry
from foreshock.flow.spec import FlowSpec
from foreshock.flow.timers import Timer

__all__ = [
    "Block",
    "BlockMetrics",
    "Context",
    "Engine",
    "FlowMetrics",
    "FlowSpec",
    "Graph",
    "MqttConnection",
    "MqttIn",
    "MqttMessage",
    "MqttOut",
    "Output",
    "Packet",
    "Registry",
    "Timer",
    "check",
    "function_block",
    "receives",
]
