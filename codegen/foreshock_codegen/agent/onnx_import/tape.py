"""A record of what a graph computes from its inputs, whatever the layout of its tensors.

Every element that depends on an input gets a number, its tag. Operators that only move data are
run on the tags, so transposes, reshapes and slices need no rules of their own. Arithmetic goes on
the tape, which can then say of any tags what they are an affine function of.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foreshock_codegen.errors import InputError

Tags = NDArray[np.int64]
Reals = NDArray[np.float64]

_SUPPORTED = (
    "A model is forward LSTM layers, then dense layers with ReLU, tanh, sigmoid or softmax."
)


def refusal(place: str, problem: str) -> InputError:
    return InputError(problem, place=place, remedy=_SUPPORTED)


@dataclass(frozen=True, eq=False)
class Signal:
    """A tensor that depends on an input."""

    tags: Tags


Value = Signal | NDArray[Any]


@dataclass(frozen=True, eq=False)
class Operation:
    place: str
    """How messages name it."""
    shape: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Input(Operation):
    name: str


@dataclass(frozen=True, eq=False)
class Sum(Operation):
    """Of tags times factors, and an offset, element by element."""

    terms: tuple[tuple[Tags, Reals], ...]
    offset: Reals


@dataclass(frozen=True, eq=False)
class Projection(Operation):
    rows: Tags
    """[row, column]"""
    weights: Reals
    """[output, column]"""


@dataclass(frozen=True, eq=False)
class Function(Operation):
    name: str
    operand: Tags


@dataclass(frozen=True, eq=False)
class Product(Operation):
    left: Tags
    right: Tags


@dataclass(frozen=True, eq=False)
class Recurrence(Operation):
    """An LSTM operator. Its shape is [hidden or cell, step, sequence, unit]."""

    inputs: Tags
    """[step, sequence, input]"""
    weights: Reals
    """[gate * unit, input]; here and below, the gates are in ONNX's order."""
    recurrent: Reals
    bias: Reals
    initial: tuple[Tags | None, ...]
    """The hidden and the cell state, each [sequence, unit], or None for zeros."""


class Atom(NamedTuple):
    """Elements of an operation that is not affine."""

    operation: Operation
    indices: tuple[int, ...]

    def pick(self, operand: Tags) -> Tags:
        return operand.flat[list(self.indices)]


class Affine(NamedTuple):
    """The sum of each matrix times its atom, and a bias."""

    terms: dict[Atom, Reals]
    bias: Reals

    def then(self, matrix: Reals) -> "Affine":
        return Affine({atom: matrix @ own for atom, own in self.terms.items()}, matrix @ self.bias)

    def plain_atoms(self) -> frozenset[Atom] | None:
        """The atoms of which this is just the sum, if it is."""
        terms = {atom: matrix for atom, matrix in self.terms.items() if matrix.any()}
        identity = np.eye(len(self.bias))
        plain = all(np.array_equal(matrix, identity) for matrix in terms.values())
        return frozenset(terms) if plain and not self.bias.any() else None


class Tape:
    def __init__(self) -> None:
        self.operations: list[Operation] = []
        self._starts = [0]

    def record(self, operation: Operation) -> Signal:
        self.operations.append(operation)
        self._starts.append(self._starts[-1] + math.prod(operation.shape))
        return Signal(self.tags_of(operation))

    def tags_of(self, operation: Operation) -> Tags:
        position = next(
            at for at in reversed(range(len(self.operations))) if self.operations[at] is operation
        )
        return np.arange(*self._starts[position : position + 2]).reshape(operation.shape)

    def locate(self, tags: Tags) -> tuple[Operation, Tags]:
        """The operation that made these elements, and their flat indices in its result."""
        position = bisect_right(self._starts, tags.min()) - 1
        if tags.max() >= self._starts[position + 1]:
            raise refusal("Concat", "joins the results of different layers or steps")
        return self.operations[position], tags - self._starts[position]

    def affine(self, tags: Tags) -> Affine:
        operation, indices = self.locate(tags)
        if isinstance(operation, Sum):
            return self._sum(operation, indices)
        if isinstance(operation, Projection):
            row, columns = _within_one_row(operation, indices)
            return self.affine(operation.rows[row]).then(operation.weights[columns])
        selection = np.eye(len(indices))
        if isinstance(operation, Recurrence):
            row, columns = _within_one_row(operation, indices)
            units = operation.shape[-1]
            indices, selection = row * units + np.arange(units), np.eye(units)[columns]
        return Affine({Atom(operation, tuple(indices.tolist())): selection}, np.zeros(len(tags)))

    def _sum(self, operation: Sum, indices: Tags) -> Affine:
        terms: dict[Atom, Reals] = {}
        bias = operation.offset.flat[indices]
        for operand, all_factors in operation.terms:
            part, factors = self.affine(operand.flat[indices]), all_factors.flat[indices]
            bias = bias + factors * part.bias
            for atom, matrix in part.terms.items():
                terms[atom] = terms.get(atom, 0.0) + factors[:, None] * matrix
        return Affine(terms, bias)


def _within_one_row(operation: Operation, indices: Tags) -> tuple[int, Tags]:
    rows, columns = np.divmod(indices, operation.shape[-1])
    if np.ptp(rows):
        problem = "its results for several steps or sequences are mixed, as by Flatten or Reshape"
        raise refusal(operation.place, problem)
    return int(rows[0]), columns
