"""The integer LSTM in numpy. It defines the bits that every generated kernel must give.

Scaling is done in int64, so a kernel that overflows its int32 disagrees with it.
"""

from typing import NamedTuple

import numpy as np

from foreshock_codegen.agent.formats import (
    CELL_BITS,
    CERTAIN,
    GATE_BITS,
    HEAD_DROP_BITS,
    LOGIT_BITS,
    SCALE_BITS,
    SIGMOID_TABLE,
    SIGNAL_BITS,
    SUM_DROP_BITS,
    TABLE_END,
    TABLE_STEP_BITS,
    Ints,
    saturate,
)
from foreshock_codegen.agent.model import QuantizedLstm
from foreshock_codegen.agent.quantize import gate_arrays

_ONE = 1 << GATE_BITS


class Run(NamedTuple):
    probability: Ints
    """[step, node]"""
    hidden: Ints
    """[step, node, unit]"""


def run_lstm(lstm: QuantizedLstm, features: Ints) -> Run:
    """Stream `features`, [step, node, input], through the LSTM from its reset state."""
    weights, scales, bias = gate_arrays(lstm)
    steps, nodes, _ = features.shape
    hidden: Ints = np.zeros((lstm.hidden, nodes), np.int32)
    cell = np.zeros_like(hidden)
    run = Run(np.empty((steps, nodes), np.int32), np.empty((steps, nodes, lstm.hidden), np.int16))
    for step, inputs in enumerate(features):
        columns = np.concatenate([inputs.T, hidden], dtype=np.int32)
        sums = np.einsum("guc,cn->gun", weights, columns).astype(np.int64)
        scaled = (sums >> SUM_DROP_BITS) * scales[..., None]
        logits = _rounded(scaled, SIGNAL_BITS + SCALE_BITS - SUM_DROP_BITS - LOGIT_BITS)
        hidden, cell = _update(logits + bias[..., None], cell)
        run.hidden[step] = hidden.T
        run.probability[step] = _head(lstm, hidden)
    return run


def sigmoid(logits: Ints) -> Ints:
    return _SIGMOID.take(logits + TABLE_END, mode="clip")


def tanh(logits: Ints) -> Ints:
    return 2 * sigmoid(2 * logits) - _ONE


def _update(logits: Ints, cell: Ints) -> tuple[Ints, Ints]:
    admit, keep, emit = sigmoid(logits[:3])
    added = (admit * tanh(logits[3])) >> (GATE_BITS - CELL_BITS)
    cell = saturate(_rounded(keep * cell + added, GATE_BITS))
    squashed = tanh(cell << (LOGIT_BITS - CELL_BITS))
    return _rounded(emit * squashed, 2 * GATE_BITS - SIGNAL_BITS), cell


def _head(lstm: QuantizedLstm, hidden: Ints) -> Ints:
    total = ((np.array(lstm.head)[:, None] * hidden) >> HEAD_DROP_BITS).sum(axis=0)
    logit = _rounded(total, SIGNAL_BITS - HEAD_DROP_BITS) + lstm.head_bias
    return np.minimum(2 * sigmoid(logit), CERTAIN)


def _rounded(values: Ints, dropped_bits: int) -> Ints:
    return (values + (1 << (dropped_bits - 1))) >> dropped_bits


def _interpolated_sigmoid() -> Ints:
    """Its value at every logit from -TABLE_END to TABLE_END."""
    entry, fraction = np.divmod(np.arange(TABLE_END), 1 << TABLE_STEP_BITS)
    climb = _rounded(np.diff(SIGMOID_TABLE)[entry] * fraction, TABLE_STEP_BITS)
    upper = np.append(SIGMOID_TABLE[entry] + climb, _ONE)
    return np.concatenate([_ONE - upper[:0:-1], upper])


_SIGMOID = _interpolated_sigmoid()
