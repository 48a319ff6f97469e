"""Networks in the integer formats of `formats`: the agent's, and stacked ones."""

from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from foreshock_codegen.agent.float_network import Activation
from foreshock_codegen.agent.formats import (
    CELL_BITS,
    FEWEST_CELL_BITS,
    GATES,
    MAX_BIAS,
    MAX_INPUTS,
    MAX_SCALE,
    MAX_UNITS,
    Floats,
    Ints,
)
from foreshock_codegen.files import Settings

Int8 = Annotated[int, Field(ge=-128, le=127)]
Int16 = Annotated[int, Field(ge=-32768, le=32767)]


class Row(Settings):
    """One gate of one unit, or one output of a dense layer."""

    weights: tuple[Int8, ...]
    """For the inputs, then for any hidden state."""
    scale: int = Field(ge=1, le=MAX_SCALE)
    bias: int = Field(ge=-MAX_BIAS, le=MAX_BIAS)


class LstmLayer(Settings):
    inputs: int = Field(ge=1, le=MAX_INPUTS)
    units: tuple[tuple[Row, ...], ...] = Field(min_length=1, max_length=MAX_UNITS)
    """[unit][gate]"""
    cell_bits: int = Field(default=CELL_BITS, ge=FEWEST_CELL_BITS, le=CELL_BITS)

    @property
    def hidden(self) -> int:
        return len(self.units)

    @property
    def rows(self) -> list[Row]:
        """Gate by gate."""
        return [row for gate in zip(*self.units, strict=True) for row in gate]

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        columns = self.inputs + self.hidden
        if any([len(row.weights) for row in unit] != [columns] * len(GATES) for unit in self.units):
            raise ValueError(f"every unit needs {len(GATES)} rows of {columns} weights")
        return self


class QuantizedLstm(LstmLayer):
    """The agent's network: one layer, and a sigmoid head fine enough to go on learning."""

    head: tuple[Int16, ...]
    head_bias: Int16

    @model_validator(mode="after")
    def _check_head(self) -> Self:
        if len(self.head) != self.hidden:
            raise ValueError(f"the head needs {self.hidden} weights")
        return self


class DenseLayer(Settings):
    rows: tuple[Row, ...] = Field(min_length=1, max_length=MAX_UNITS)
    activation: Activation


class Encoding(Settings):
    """An int16 stands for `offset + scale * integer`."""

    scale: float = Field(gt=0)
    offset: float = 0.0


class QuantizedNetwork(Settings):
    inputs: tuple[Encoding, ...]
    lstms: tuple[LstmLayer, ...] = Field(min_length=1)
    dense: tuple[DenseLayer, ...]
    outputs: tuple[Encoding, ...]

    def encode(self, values: Floats) -> Ints:
        """The integers for inputs, [..., input]; those out of range saturate."""
        scale, offset = encoding_arrays(self.inputs)
        return np.asarray(np.rint((values - offset) / scale).clip(-32768, 32767), np.int16)

    def decode(self, integers: Ints) -> Floats:
        """What outputs, [..., output], stand for."""
        scale, offset = encoding_arrays(self.outputs)
        return np.asarray(offset + scale * integers)

    @model_validator(mode="after")
    def _check_widths(self) -> Self:
        given = [len(self.inputs), *(lstm.hidden for lstm in self.lstms)]
        given += [len(dense.rows) for dense in self.dense]
        taken = [{lstm.inputs} for lstm in self.lstms]
        taken += [{len(row.weights) for row in dense.rows} for dense in self.dense]
        if [*taken, {len(self.outputs)}] != [{width} for width in given]:
            raise ValueError("every layer must take as many values as the one before it gives")
        return self


def encoding_arrays(encodings: Sequence[Encoding]) -> tuple[Floats, Floats]:
    """The scales and the offsets."""
    return (
        np.array([each.scale for each in encodings]),
        np.array([each.offset for each in encodings]),
    )


def row_arrays(rows: Sequence[Row]) -> tuple[Ints, Ints, Ints]:
    """The weights [row, column], the scales and the biases."""
    return (
        np.array([row.weights for row in rows], np.int64),
        np.array([row.scale for row in rows], np.int64),
        np.array([row.bias for row in rows], np.int64),
    )
