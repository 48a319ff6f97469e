"""Show that every row of a graph's output comes from one streaming network, and find its weights.

Nothing is assumed from names or from the order of nodes: each step of each sequence is read off
the tape, and must agree with all the others.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from foreshock_codegen.agent.float_network import Activation, FloatDense, FloatLstm, FloatNetwork
from foreshock_codegen.agent.formats import GATES
from foreshock_codegen.agent.onnx_import.steps import Step, only_term, read_step
from foreshock_codegen.agent.onnx_import.tape import (
    Atom,
    Function,
    Input,
    Projection,
    Reals,
    Sum,
    Tags,
    Tape,
    refusal,
)

_GATE_ORDER = [("input", "output", "forget", "candidate").index(gate) for gate in GATES]


class Recognised(NamedTuple):
    network: FloatNetwork
    softmax: bool
    """Whether a softmax follows the network."""
    source: Input
    feed: Tags
    """[step, sequence, input]: flat indices into the source."""
    taps: Tags
    """[row, step or sequence]: what each row of the output answers for."""


@dataclass(frozen=True, eq=False)
class _Moment:
    """One layer at one step of one sequence. The inputs are layer 0."""

    layer: int
    inputs: tuple[Atom, ...]
    """The sequence so far."""
    cell: Hashable = None

    @property
    def step(self) -> int:
        return len(self.inputs) - 1


class _Stack:
    """The LSTM layers, as far as the steps seen so far show them."""

    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._moments: dict[Atom, _Moment] = {}
        self.weights: dict[int, Reals] = {}

    def moment(self, hidden: Atom) -> _Moment:
        unread = []
        atom: Atom | None = hidden
        while atom is not None and atom not in self._moments:
            step = read_step(self._tape, atom)
            unread.append((atom, step))
            atom = step.previous
        for atom, step in reversed(unread):
            self._moments[atom] = self._advance(step)
        return self._moments[hidden]

    def _advance(self, step: Step) -> _Moment:
        before = self._moments[step.previous] if step.previous else None
        history = before.inputs if before else ()
        if isinstance(step.source.operation, Input):
            below = _Moment(0, (*history, step.source))
        else:
            below = self.moment(step.source)
        layer = below.layer + 1
        follows = before is None or (before.layer, before.cell) == (layer, step.previous_cell)
        if not follows or below.inputs[:-1] != history:
            raise refusal(step.place, "does not take the steps of the layer below one by one")
        known = self.weights.get(layer, step.weights)
        if known.shape != step.weights.shape or (np.abs(known - step.weights) > 1e-9).any():
            problem = "its weights differ between steps, or its initial state is not zero"
            raise refusal(step.place, problem)
        self.weights[layer] = np.where(np.isnan(known), step.weights, known)
        return _Moment(layer, below.inputs, step.cell)


def recognise(tape: Tape, output: Tags, place: str) -> Recognised:
    stack = _Stack(tape)
    rows = output.reshape(-1, 1 if _is_scalar(tape, output) else output.shape[-1])
    heads, tops = zip(*(_read_head(tape, row, place) for row in rows), strict=True)
    moments = [stack.moment(top) for top in tops]
    if len({moment.layer for moment in moments}) > 1:
        raise refusal(place, "holds the states of several layers")
    if len(set(map(_fingerprint, heads))) > 1:
        raise refusal(place, "has different dense layers for different steps or sequences")
    lstms = tuple(_as_lstm(stack.weights[layer], place) for layer in sorted(stack.weights))
    dense, softmax = _split_softmax(heads[0])
    return Recognised(FloatNetwork(lstms, dense), softmax, *_layout(moments, place))


def _is_scalar(tape: Tape, tags: Tags) -> bool:
    """Whether there is one value a step. Models often squeeze that axis away."""
    operation, (index,) = tape.locate(tags.flat[:1])
    if isinstance(operation, Sum):
        return _is_scalar(tape, operation.terms[0][0].flat[[index]])
    if isinstance(operation, Function):
        return _is_scalar(tape, operation.operand.flat[[index]])
    return isinstance(operation, Projection) and operation.shape[-1] == 1


def _read_head(tape: Tape, row: Tags, place: str) -> tuple[list[FloatDense], Atom]:
    """The dense layers that give this row, and the hidden state that they start from."""
    layers: list[FloatDense] = []
    activation = "linear"
    while True:
        affine = tape.affine(row)
        atom, weights = only_term(affine, place)
        if activation != "linear" or not affine.plain_atoms():
            layers.insert(0, FloatDense(weights, affine.bias, cast(Activation, activation)))
        function = atom.operation
        if isinstance(function, Input):
            raise refusal(place, "no LSTM lies between it and the input")
        if not isinstance(function, Function):
            return layers, atom
        if function.name == "softmax" and (layers or not _is_whole_row(atom)):
            raise refusal(function.place, "must be the last layer, with all its values kept")
        row, activation, place = atom.pick(function.operand), function.name, function.place


def _is_whole_row(atom: Atom) -> bool:
    width = atom.operation.shape[-1]
    start = min(atom.indices) // width * width
    return sorted(atom.indices) == list(range(start, start + width))


def _fingerprint(head: list[FloatDense]) -> Hashable:
    return tuple(
        (hash(dense.weights.tobytes()), dense.bias.tobytes(), dense.activation) for dense in head
    )


def _split_softmax(head: list[FloatDense]) -> tuple[tuple[FloatDense, ...], bool]:
    if head and str(head[-1].activation) == "softmax":
        return (*head[:-1], head[-1]._replace(activation="linear")), True
    return tuple(head), False


def _as_lstm(columns: Reals, place: str) -> FloatLstm:
    if np.isnan(columns).any():
        raise refusal(place, "comes from a single step, so the graph lacks the recurrent weights")
    ordered = columns[_GATE_ORDER]
    return FloatLstm(ordered[..., :-1], ordered[..., -1])


def _layout(moments: list[_Moment], place: str) -> tuple[Input, Tags, Tags]:
    """The sequences must use up one input, with their steps and their values in its order."""
    longest = {
        moment.inputs[0]: moment.inputs for moment in sorted(moments, key=lambda item: item.step)
    }
    source = cast(Input, moments[0].inputs[0].operation)
    whole = (
        len(set(map(len, longest.values()))) == 1
        and all(atom.operation is source for inputs in longest.values() for atom in inputs)
        and all(longest[item.inputs[0]][: item.step + 1] == item.inputs for item in moments)
    )
    indices = [[atom.indices for atom in inputs] for inputs in longest.values()]
    if not whole or not np.array_equal(np.sort(indices, None), np.arange(np.prod(source.shape))):
        raise refusal(place, "a Slice, Gather or Concat leaves out steps or values of the input")
    feed = np.array(indices).swapaxes(0, 1)
    if (np.diff(feed, axis=0) < 0).any() or (np.diff(feed, axis=2) < 0).any():
        raise refusal(place, "a Slice or Gather reverses or reorders the input")
    numbers = {first: number for number, first in enumerate(longest)}
    return source, feed, np.array([(item.step, numbers[item.inputs[0]]) for item in moments])
