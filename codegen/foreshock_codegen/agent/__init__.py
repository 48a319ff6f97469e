"""Train an LSTM to predict the onset of a surge, quantize it, and generate it as integer C."""

from foreshock_codegen.agent.features import LEADERS, Levels, Streams
from foreshock_codegen.agent.generate import generate_c
from foreshock_codegen.agent.model import QuantizedAgent, load_agent, save_agent
from foreshock_codegen.agent.pipeline import train_agent

__all__ = [
    "LEADERS",
    "Levels",
    "QuantizedAgent",
    "Streams",
    "generate_c",
    "load_agent",
    "save_agent",
    "train_agent",
]
