"""Small models, and the C kernel behind a numpy interface."""

import numpy as np

from foreshock_codegen import native
from foreshock_codegen.agent.generate import lstm_sources
from foreshock_codegen.agent.model import QuantizedLstm, Row
from foreshock_codegen.agent.site import FEATURE_COUNT
from tests.support import ROOT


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
