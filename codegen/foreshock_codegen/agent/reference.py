"""The integer network in numpy. It defines the bits that every generated kernel must give.

It works in int64, so a kernel that overflows its int32 disagrees with it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from foreshock_codegen.agent.float_network import Activation
from foreshock_codegen.agent.formats import (
    CERTAIN,
    CURVE_BITS,
    CURVE_RANGE_BITS,
    CURVE_STEP_BITS,
    CURVE_TABLE,
    GATE_BITS,
    GATES,
    HEAD_DROP_BITS,
    LOGIT_BITS,
    SCALE_BITS,
    SIGNAL_BITS,
    Ints,
    saturate,
)
from foreshock_codegen.agent.quantized import (
    LstmLayer,
    QuantizedLstm,
    QuantizedNetwork,
    Row,
    row_arrays,
)

_CURVE_END = 1 << (CURVE_RANGE_BITS - 1)


class Run(NamedTuple):
    probability: Ints
    """[step, node]"""
    hidden: Ints
    """[step, node, unit]"""


def run_lstm(lstm: QuantizedLstm, features: Ints) -> Run:
    """Stream `features`, [step, node, input], through the agent's LSTM from its reset state."""
    hidden = _run_layer(lstm, features)
    products = (np.array(lstm.head, np.int32) * hidden) >> HEAD_DROP_BITS
    total = products.sum(axis=-1) >> (LOGIT_BITS + SIGNAL_BITS - HEAD_DROP_BITS - CURVE_BITS)
    logits = total + (lstm.head_bias << (CURVE_BITS - LOGIT_BITS))
    return Run(curve(logits) + (CERTAIN + 1) // 2, hidden)


def run_network(network: QuantizedNetwork, inputs: Ints) -> Ints:
    """The outputs for encoded `inputs`, from the reset state; both are [step, lane, value]."""
    signal = inputs
    for lstm in network.lstms:
        signal = _run_layer(lstm, signal)
    for dense in network.dense:
        signal = saturate(_activate(dense.activation, _product_with(dense.rows)(signal)))
    return signal


def curve(logits: Ints) -> Ints:
    """tanh(z / 2) in Q15, for z in Q14."""
    return _CURVE.take(logits + _CURVE_END, mode="clip")


def sigmoid(logits: Ints) -> Ints:
    """From Q14 to Q15, reaching both 0 and 1."""
    return (curve(logits) + (1 << GATE_BITS) + 1) >> 1


def _run_layer(layer: LstmLayer, inputs: Ints) -> Ints:
    steps, lanes, _ = inputs.shape
    product = _product_with(layer.rows)
    hidden = np.zeros((steps + 1, lanes, layer.hidden), np.int16)
    cell: Ints = np.zeros((lanes, layer.hidden), np.int64)
    for step, now in enumerate(inputs):
        logits = product(np.concatenate([now, hidden[step]], axis=1))
        by_gate = logits.reshape(lanes, len(GATES), -1).swapaxes(0, 1)
        admit, keep, emit = sigmoid(by_gate[:3])
        added = (admit * curve(by_gate[3])) >> (GATE_BITS - layer.cell_bits)
        cell = saturate(_rounded(keep * cell + added, GATE_BITS))
        squashed = curve(cell << (CURVE_BITS + 1 - layer.cell_bits))
        hidden[step + 1] = _rounded(emit * squashed, 2 * GATE_BITS - SIGNAL_BITS)
    return hidden[1:]


def _product_with(rows: Sequence[Row]) -> Callable[[Ints], Ints]:
    weights, scales, bias = row_arrays(rows)
    columns = weights.T.astype(np.float64)  # Exact for these sums, and far faster than integers.
    return lambda values: (((values @ columns).astype(np.int64) * scales) >> SCALE_BITS) + bias


def _activate(activation: Activation, values: Ints) -> Ints:
    match activation:
        case "linear":
            return values
        case "relu":
            return np.asarray(np.maximum(values, 0))
        case "sigmoid":
            return sigmoid(values)
        case "tanh":
            return curve(values)


def _rounded(values: Ints, dropped_bits: int) -> Ints:
    return (values + (1 << (dropped_bits - 1))) >> dropped_bits


def _interpolated_curve() -> Ints:
    climbs = (np.diff(CURVE_TABLE)[:, None] * np.arange(1 << CURVE_STEP_BITS)) >> CURVE_STEP_BITS
    return np.asarray(CURVE_TABLE[:-1, None] + climbs, np.int32).ravel()


_CURVE = _interpolated_curve()
