"""Small models and streams, and the C agent behind a numpy interface."""

from typing import NamedTuple

import numpy as np

from foreshock_codegen import native
from foreshock_codegen.agent import LEADERS, Levels, Streams
from foreshock_codegen.agent.features import FEATURE_COUNT
from foreshock_codegen.agent.generate import lstm_sources
from foreshock_codegen.agent.model import QuantizedLstm, Row
from tests.support import ROOT

LEVELS = Levels(onset=3400, clear=2950)


def lstm_of(draw, inputs, hidden):
    """`draw(low, high, count)` gives that many integers within the bounds."""

    def row():
        [scale], [bias] = draw(1, 255, 1), draw(-32768, 32767, 1)
        return Row(weights=tuple(draw(-128, 127, inputs + hidden)), scale=scale, bias=bias)

    return QuantizedLstm(
        inputs=inputs,
        units=tuple(tuple(row() for _ in range(4)) for _ in range(hidden)),
        head=tuple(draw(-32768, 32767, hidden)),
        head_bias=draw(-32768, 32767, 1)[0],
    )


def random_lstm(seed, inputs=FEATURE_COUNT, hidden=16):
    """Its scales and biases are small enough to keep the gates off their limits."""
    rng = np.random.default_rng(seed)

    def draw(low, high, count):
        shrink = 1 if low == -128 else 8
        return rng.integers(low if low > 0 else low // shrink, high // shrink, count).tolist()

    return lstm_of(draw, inputs, hidden)


def stream_of(levels, messages=()):
    """One node's stream; a message is (step, leader, level)."""
    heard = np.zeros((len(levels), 1, LEADERS), bool)
    heard_level = np.zeros(heard.shape, np.int16)
    for step, leader, level in messages:
        heard[step, 0, leader], heard_level[step, 0, leader] = True, level
    return Streams(np.array(levels, np.int16)[:, None], heard, heard_level)


def agent_sources(lstm, threshold):
    """The firmware's agent and the generated kernel, laid out as a node's build has them."""
    sources = {f"generated/{name}": text for name, text in lstm_sources(lstm, threshold).items()}
    for path in (ROOT / "firmware" / "agent").iterdir():
        sources[f"agent/{path.name}"] = path.read_text()
    return sources


def run_kernel(lstm, inputs):
    """The C kernel's probability and hidden state at each step of `inputs`, [step, input]."""
    sources = lstm_sources(lstm, 1) | {"run.c": (ROOT / "tests/agent/run_kernel.c").read_text()}
    library = native.load_library(sources, "void run_kernel(size_t, void *, void *, void *);")
    probability = np.zeros(len(inputs), np.uint16)
    hidden = np.zeros((len(inputs), lstm.hidden), np.int16)
    arrays = (np.ascontiguousarray(inputs, np.int16), probability, hidden)
    library.lib.run_kernel(len(inputs), *map(library.ffi.from_buffer, arrays))
    return probability, hidden


class Outcomes(NamedTuple):
    onset: np.ndarray
    warning: np.ndarray
    probability: np.ndarray
    features: np.ndarray


class CAgent:
    def __init__(self, lstm, threshold):
        harness = {"run.c": (ROOT / "tests/agent/run_agent.c").read_text()}
        self._library = native.load_library(
            agent_sources(lstm, threshold) | harness,
            "void run_agent(uint16_t, int16_t, int16_t, size_t, void *, void *, void *, void *,"
            " void *);",
        )

    def run(self, streams, levels, node=0, version=1):
        steps = len(streams.level)
        outcomes = np.zeros((steps, 3), np.uint16)
        features = np.zeros((steps, FEATURE_COUNT), np.int16)
        given = (streams.level, streams.heard, streams.heard_level)
        arrays = [np.ascontiguousarray(array[:, node]) for array in given] + [outcomes, features]
        buffers = map(self._library.ffi.from_buffer, arrays)
        self._library.lib.run_agent(version, levels.onset, levels.clear, steps, *buffers)
        return Outcomes(*outcomes.T, features)
