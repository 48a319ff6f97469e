"""Write an integer network as C: a kernel specialised to its shape, and its weights as data."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from foreshock_codegen.agent import formats
from foreshock_codegen.agent.quantized import LstmLayer, QuantizedLstm, QuantizedNetwork, Row

if TYPE_CHECKING:
    from foreshock_codegen.agent.model import QuantizedAgent

_TEMPLATES = Environment(
    loader=PackageLoader("foreshock_codegen.agent"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_BLOCK = 4  # The tuned paths take this many columns at once.
_ZERO = 128  # Gate weights are stored unsigned, which a Cortex-M0+ loads and splits for less.


@dataclass(frozen=True)
class _Layer:
    """An LSTM layer as it lies in memory."""

    name: str
    lstm: LstmLayer
    fast: bool

    @property
    def columns(self) -> int:
        return -(-(self.lstm.inputs + self.lstm.hidden) // _BLOCK) * _BLOCK

    def packed(self, unit: Sequence[Row]) -> list[int]:
        """In the order that the template's `weight_at` reads."""
        weights = np.full((len(unit), self.columns), _ZERO)
        weights[:, : len(unit[0].weights)] += np.array([row.weights for row in unit])
        split = weights.reshape(2, 2, -1, 2)  # [pair of gates, gate, pair of columns, column]
        ordered = split.transpose(2, 0, 1, 3) if self.fast else split.transpose(2, 0, 3, 1)
        return list(ordered.ravel().tolist())


def generate_c(model: "QuantizedAgent", *, fast: bool = False) -> dict[str, str]:
    """The text of lstm.h and lstm.c. `fast` stores each weight in 16 bits, for a Cortex-M4."""
    return lstm_sources(model.lstm, model.threshold, fast=fast)


def lstm_sources(lstm: QuantizedLstm, threshold: int, *, fast: bool = False) -> dict[str, str]:
    return _render("agent", [_Layer("layer", lstm, fast)], (), lstm=lstm, threshold=threshold)


def network_sources(network: QuantizedNetwork, *, fast: bool = False) -> dict[str, str]:
    """Like `generate_c`, for a stacked network."""
    layers = [_Layer(f"layer{index}", lstm, fast) for index, lstm in enumerate(network.lstms)]
    dense = [(len(layer.rows), layer.activation) for layer in network.dense]
    return _render("network", layers, (dense, network.inputs, network.outputs), network=network)


def _render(
    kind: str, layers: Sequence[_Layer], also_fixed: object, **context: object
) -> dict[str, str]:
    """`also_fixed` is what else, besides the layers' shapes, weights must have been made for."""
    shapes = [(each.lstm.inputs, each.lstm.hidden, each.lstm.cell_bits) for each in layers]
    fast = layers[0].fast
    layout = zlib.crc32(repr((shapes, fast, also_fixed)).encode())
    context |= {"layers": layers, "fast": fast, "layout": layout, "zero": _ZERO, "formats": formats}
    return {
        f"lstm.{suffix}": _TEMPLATES.get_template(f"{kind}.{suffix}.j2").render(context)
        for suffix in ("h", "c")
    }
