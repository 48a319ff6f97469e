"""A network in floating point, as the compiler takes it: LSTM layers, then dense layers."""

from typing import Literal, NamedTuple

import numpy as np

from foreshock_codegen.agent.formats import Floats

Activation = Literal["linear", "relu", "sigmoid", "tanh"]


class FloatLstm(NamedTuple):
    weights: Floats
    """[gate, unit, column], in the order of `formats.GATES`. Inputs, then the hidden state."""
    bias: Floats
    """[gate, unit]"""


class FloatDense(NamedTuple):
    weights: Floats
    """[output, input]"""
    bias: Floats
    """[output]"""
    activation: Activation = "linear"


class FloatNetwork(NamedTuple):
    """Without dense layers, its output is the last hidden state."""

    lstms: tuple[FloatLstm, ...]
    dense: tuple[FloatDense, ...] = ()

    @property
    def inputs(self) -> int:
        _, hidden, columns = self.lstms[0].weights.shape
        return int(columns - hidden)


class FloatRun(NamedTuple):
    signals: tuple[Floats, ...]
    """What each layer gives, LSTM and dense alike: [step, lane, value]."""
    largest_cells: tuple[float, ...]
    """By LSTM layer."""

    @property
    def outputs(self) -> Floats:
        return self.signals[-1]


def run_float(network: FloatNetwork, inputs: Floats) -> FloatRun:
    """Stream `inputs`, [step, lane, input], from the zero state. Nothing saturates."""
    signals, largest_cells = [inputs], []
    for lstm in network.lstms:
        hidden, largest_cell = _run_lstm(lstm, signals[-1])
        signals.append(hidden)
        largest_cells.append(largest_cell)
    for dense in network.dense:
        signals.append(_activate(dense.activation, signals[-1] @ dense.weights.T + dense.bias))
    return FloatRun(tuple(signals[1:]), tuple(largest_cells))


def _run_lstm(lstm: FloatLstm, inputs: Floats) -> tuple[Floats, float]:
    steps, lanes, _ = inputs.shape
    hidden = np.zeros((steps + 1, lanes, lstm.bias.shape[1]))
    cell, largest_cell = np.zeros_like(hidden[0]), 0.0
    weights = lstm.weights.transpose(0, 2, 1).astype(np.float64)
    for step, now in enumerate(inputs):
        logits = np.concatenate([now, hidden[step]], axis=1) @ weights + lstm.bias[:, None]
        admit, keep, emit = _activate("sigmoid", logits[:3])
        cell = keep * cell + admit * np.tanh(logits[3])
        hidden[step + 1] = emit * np.tanh(cell)
        largest_cell = max(largest_cell, float(np.abs(cell).max()))
    return hidden[1:], largest_cell


def _activate(activation: Activation, values: Floats) -> Floats:
    match activation:
        case "linear":
            return values
        case "relu":
            return np.asarray(np.maximum(values, 0))
        case "sigmoid":
            return np.asarray(0.5 + 0.5 * np.tanh(0.5 * values))
        case "tanh":
            return np.asarray(np.tanh(values))
