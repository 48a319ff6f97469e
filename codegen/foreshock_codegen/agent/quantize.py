"""From floating-point weights to int8, with one scale for each gate of each unit, and back."""

import numpy as np

from foreshock_codegen.agent.formats import (
    LOGIT_BITS,
    SCALE_BITS,
    WEIGHT_LIMIT,
    Floats,
    Ints,
    to_fixed,
    to_float,
)
from foreshock_codegen.agent.model import QuantizedLstm, Row
from foreshock_codegen.agent.network import Network
from foreshock_codegen.errors import InputError


def quantize(network: Network) -> QuantizedLstm:
    if not all(np.all(np.abs(part) <= WEIGHT_LIMIT) for part in network):
        raise InputError(
            f"the network has a weight or bias outside ±{WEIGHT_LIMIT:.1f}",
            remedy="Train it with weight decay, or with inputs of a larger scale.",
        )
    _, hidden, columns = network.weights.shape
    return QuantizedLstm(
        inputs=columns - hidden,
        units=tuple(
            tuple(map(_quantize_row, network.weights[:, unit], network.bias[:, unit]))
            for unit in range(hidden)
        ),
        head=tuple(to_fixed(network.head, LOGIT_BITS).tolist()),
        head_bias=to_fixed(network.head_bias, LOGIT_BITS).item(),
    )


def _quantize_row(weights: Floats, bias: Floats) -> Row:
    """Of all scales, take the one that rounds this row with the least squared error."""
    exact = weights.astype(np.float64) * 2**SCALE_BITS
    scales = np.arange(1, 256)[:, None]
    rounded = np.rint(exact / scales).clip(-127, 127).astype(np.int64)
    best = np.argmin(((rounded * scales - exact) ** 2).sum(axis=1))
    return Row(
        weights=tuple(rounded[best].tolist()),
        scale=scales[best].item(),
        bias=to_fixed(bias, LOGIT_BITS).item(),
    )


def gate_arrays(lstm: QuantizedLstm) -> tuple[Ints, Ints, Ints]:
    """The weights [gate, unit, column], and the scales and biases [gate, unit]."""
    gates = list(zip(*lstm.units, strict=True))
    return (
        np.array([[row.weights for row in gate] for gate in gates], np.int32),
        np.array([[row.scale for row in gate] for gate in gates], np.int32),
        np.array([[row.bias for row in gate] for gate in gates], np.int32),
    )


def dequantize(lstm: QuantizedLstm) -> Network:
    """The floating-point network that has exactly these weights."""
    weights, scales, bias = gate_arrays(lstm)
    return Network(
        weights=to_float(weights * scales[..., None], SCALE_BITS),
        bias=to_float(bias, LOGIT_BITS),
        head=to_float(np.array(lstm.head), LOGIT_BITS),
        head_bias=to_float(np.array([lstm.head_bias]), LOGIT_BITS),
    )
