"""The LSTM in floating point, and its gradient by backpropagation through time.

Sequences are [step, value, lane], which keeps each gate's values side by side in memory. Each
matrix product covers one step, which is too small for BLAS to gain by starting threads.
"""

from typing import NamedTuple

import numpy as np

from foreshock_codegen.agent.formats import CELL_LIMIT, GATES, Flags, Floats


class Network(NamedTuple):
    weights: Floats
    """[gate, unit, column]; the columns are the inputs, then the hidden state."""
    bias: Floats
    """[gate, unit]"""
    head: Floats
    """[unit]"""
    head_bias: Floats
    """[1]"""


class State(NamedTuple):
    """Both [unit, lane]."""

    hidden: Floats
    cell: Floats


class Trace(NamedTuple):
    """A forward pass. `hidden` and `cell` begin with the state before the first step."""

    inputs: Floats
    gates: Floats
    hidden: Floats
    cell: Floats
    logits: Floats

    @property
    def final_state(self) -> State:
        return State(self.hidden[-1], self.cell[-1])


def random_network(inputs: int, hidden: int, rng: np.random.Generator) -> Network:
    columns = inputs + hidden
    bias = np.zeros((len(GATES), hidden))
    bias[GATES.index("forget")] = 1.0  # Remember by default, so that early gradients reach back.
    parts = (
        rng.normal(0, columns**-0.5, (len(GATES), hidden, columns)),
        bias,
        rng.normal(0, hidden**-0.5, hidden),
        np.zeros(1),
    )
    return Network(*(part.astype(np.float32) for part in parts))


def zero_state(network: Network, lanes: int) -> State:
    return State(*np.zeros((2, len(network.head), lanes), network.head.dtype))


def sigmoid(logits: Floats) -> Floats:
    centred: Floats = np.tanh(0.5 * logits)  # Unlike exp, it cannot overflow.
    return 0.5 + 0.5 * centred


def forward(network: Network, inputs: Floats, state: State) -> Trace:
    """Run on from `state`. The cell saturates where the integer one does."""
    steps, width, lanes = inputs.shape
    rows = network.weights.reshape(network.bias.size, -1)
    recurrent = np.ascontiguousarray(rows[:, width:])
    gates = rows[:, :width] @ inputs + network.bias.reshape(-1, 1)
    gates = gates.reshape(steps, len(GATES), -1, lanes)
    hidden, cell = np.empty((2, steps + 1, *state.hidden.shape), gates.dtype)
    hidden[0], cell[0] = state
    for step, now in enumerate(gates):
        now += (recurrent @ hidden[step]).reshape(now.shape)
        now[:3] = sigmoid(now[:3])
        now[3] = np.tanh(now[3])
        admit, keep, emit, candidate = now
        (keep * cell[step] + admit * candidate).clip(-CELL_LIMIT, CELL_LIMIT, out=cell[step + 1])
        hidden[step + 1] = emit * np.tanh(cell[step + 1])
    return Trace(inputs, gates, hidden, cell, network.head @ hidden[1:] + network.head_bias)


def gradient(network: Network, trace: Trace, labels: Floats, scored: Flags) -> Network:
    """Of the mean cross-entropy over the scored steps; both arrays are [step, lane]."""
    d_logits = (sigmoid(trace.logits) - labels) * scored / max(int(scored.sum()), 1)
    d_gates = _backpropagate(network, trace, d_logits)
    columns = np.concatenate([trace.inputs, trace.hidden[:-1]], axis=1)
    d_weights = (d_gates @ columns.transpose(0, 2, 1)).sum(axis=0)
    return Network(
        weights=d_weights.reshape(network.weights.shape),
        bias=d_gates.sum(axis=0).sum(axis=1).reshape(network.bias.shape),
        head=np.einsum("sul,sl->u", trace.hidden[1:], d_logits),
        head_bias=d_logits.sum().reshape(1),
    )


def _backpropagate(network: Network, trace: Trace, d_logits: Floats) -> Floats:
    """The gradient at every gate's logit, [step, gate and unit, lane]."""
    steps, width, lanes = trace.inputs.shape
    recurrent = np.ascontiguousarray(network.weights.reshape(network.bias.size, -1)[:, width:].T)
    d_gates = np.empty_like(trace.gates)
    d_hidden, d_cell = zero_state(network, lanes)
    for step in reversed(range(steps)):
        admit, keep, emit, candidate = now = trace.gates[step]
        cell, d_now = trace.cell[step + 1], d_gates[step]
        squashed = np.tanh(cell)
        d_hidden += network.head[:, None] * d_logits[step]
        d_cell += d_hidden * emit * (1 - squashed**2)
        d_cell *= np.abs(cell) < CELL_LIMIT
        d_now[0] = d_cell * candidate
        d_now[1] = d_cell * trace.cell[step]
        d_now[2] = d_hidden * squashed
        d_now[:3] *= now[:3] * (1 - now[:3])
        d_now[3] = d_cell * admit * (1 - candidate**2)
        d_cell *= keep
        d_hidden = recurrent @ d_now.reshape(-1, lanes)
    return d_gates.reshape(steps, -1, lanes)
