"""Train an LSTM to predict the onset of a surge, quantize it, and generate it as integer C."""

from foreshock_codegen.agent.fleet import (
    rules_agent,
    series_examples,
    stream_series,
    train_on_series,
)
from foreshock_codegen.agent.generate import generate_c
from foreshock_codegen.agent.model import QuantizedAgent, load_agent, save_agent
from foreshock_codegen.agent.pipeline import train_agent
from foreshock_codegen.agent.series import Edge, Sensor, Series
from foreshock_codegen.agent.site import LEADERS, Learning, Scale, Site
from foreshock_codegen.agent.streams import Streams

__all__ = [
    "LEADERS",
    "Edge",
    "Learning",
    "QuantizedAgent",
    "Scale",
    "Sensor",
    "Series",
    "Site",
    "Streams",
    "generate_c",
    "load_agent",
    "rules_agent",
    "save_agent",
    "series_examples",
    "stream_series",
    "train_agent",
    "train_on_series",
]
