"""Random networks, and the generated C behind a numpy interface."""

from itertools import pairwise

import numpy as np

from foreshock_codegen import native
from foreshock_codegen.agent.float_network import FloatDense, FloatLstm, FloatNetwork
from foreshock_codegen.agent.network import random_network
from foreshock_codegen.agent.quantize import quantize
from foreshock_codegen.agent.quantized import QuantizedLstm, Row
from tests.support import ROOT


def random_lstm(seed, inputs=8, hidden=16):
    return quantize(random_network(inputs, hidden, np.random.default_rng(seed)))


def uniform_lstm(inputs, hidden, row_weight, scale, bias):
    row = Row(weights=(row_weight,) * (inputs + hidden), scale=scale, bias=bias)
    head = (-32768 if row_weight < 0 else 32767,) * hidden
    return QuantizedLstm(inputs=inputs, units=((row,) * 4,) * hidden, head=head, head_bias=0)


def random_stack(seed, widths, dense=()):
    """`widths` are the inputs and then each LSTM's units; `dense` holds (outputs, activation)."""
    rng = np.random.default_rng(seed)
    lstms = tuple(FloatLstm(*random_network(*shape, rng)[:2]) for shape in pairwise(widths))
    heads, width = [], widths[-1]
    for outputs, activation in dense:
        weights = rng.normal(0, 2 * width**-0.5, (outputs, width))
        heads.append(FloatDense(weights, rng.normal(0, 0.3, outputs), activation))
        width = outputs
    return FloatNetwork(lstms, tuple(heads))


def run_kernel(sources, inputs, outputs):
    """What the C gives for `inputs`, [step, input]. The agent gives its hidden state, and then
    its probability."""
    driver = {"run.c": (ROOT / "tests/agent/run_kernel.c").read_text()}
    library = native.load_library(sources | driver, "bool run_kernel(size_t, void *, void *);")
    results = np.zeros((len(inputs), outputs), np.int16)
    arrays = (np.ascontiguousarray(inputs, np.int16), results)
    assert library.lib.run_kernel(len(inputs), *map(library.ffi.from_buffer, arrays))
    return results
