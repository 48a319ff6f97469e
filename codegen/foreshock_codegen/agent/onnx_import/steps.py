"""Read one LSTM step off the tape: from an LSTM operator, or from gates that were written out.

Keras on its PyTorch backend, Keras with `unroll=True` and PyTorch's LSTMCell all do the latter.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from foreshock_codegen.agent.onnx_import.tape import (
    Affine,
    Atom,
    Function,
    Input,
    Product,
    Reals,
    Recurrence,
    Tags,
    Tape,
    refusal,
)

_NOT_A_CELL = "is not part of a standard LSTM cell"


class Step(NamedTuple):
    place: str
    weights: Reals
    """[gate, unit, column], for the inputs, the hidden state and then 1.

    The gates are in ONNX's order: input, output, forget, candidate. NaN stands for a weight that
    this step does not show, as it would multiply a state of zero.
    """
    source: Atom
    previous: Atom | None
    """The hidden state of the step before, if there is one."""
    cell: Hashable
    previous_cell: Hashable


def read_step(tape: Tape, hidden: Atom) -> Step:
    operation = hidden.operation
    if isinstance(operation, Recurrence):
        return _operator_step(tape, operation, hidden)
    if isinstance(operation, Product):
        return _written_out_step(tape, hidden)
    raise refusal(operation.place, "comes before an LSTM layer, where only linear layers may")


def only_term(affine: Affine, place: str) -> tuple[Atom, Reals]:
    if len(affine.terms) != 1:
        raise refusal(place, "takes the result of an Add of several layers, steps or inputs")
    return next(iter(affine.terms.items()))


def _operator_step(tape: Tape, lstm: Recurrence, hidden: Atom) -> Step:
    is_cell, step, sequence, _ = np.unravel_index(hidden.indices[0], lstm.shape)
    if is_cell:
        raise refusal(lstm.place, "its cell state is used in place of its hidden state")
    for state in lstm.initial:
        if step == 0 and state is not None and not _is_input(tape.affine(state[sequence])):
            raise refusal(lstm.place, "its initial state must be zero or an input of the model")
    inputs = tape.affine(lstm.inputs[step, sequence]).then(lstm.weights)
    source, weights = only_term(inputs, lstm.place)
    columns = np.column_stack([weights, lstm.recurrent, inputs.bias + lstm.bias])
    _, _, sequences, units = lstm.shape
    before = Atom(lstm, tuple(index - sequences * units for index in hidden.indices))
    previous = before if step else None
    return Step(lstm.place, columns.reshape(4, units, -1), source, previous, hidden, previous)


def _written_out_step(tape: Tape, hidden: Atom) -> Step:
    """hidden = sigmoid(o) * tanh(cell); cell = sigmoid(i) * tanh(g) + sigmoid(f) * cell before."""
    place = hidden.operation.place
    emit, squashed = _gated(tape, hidden)
    cell_value = _operand_of(tape, "tanh", squashed)
    cell = cell_value.plain_atoms() if cell_value else None
    added, kept = [], []
    for gate, value in (_gated(tape, product) for product in cell or ()):
        if candidate := _operand_of(tape, "tanh", value):
            added.append((gate, candidate))
        else:
            kept.append((gate, value))
    if len(added) != 1 or len(kept) > 1:
        raise refusal(place, _NOT_A_CELL)
    admit, candidate = added[0]
    keep, cell_before = kept[0] if kept else (None, None)
    previous = _previous_hidden(tape, emit, cell_before, place)
    sources = [atom for atom in emit.terms if atom != previous]
    gates = (admit, emit, keep, candidate)
    if len(sources) != 1 or any(gate and gate.terms.keys() != emit.terms.keys() for gate in gates):
        raise refusal(place, _NOT_A_CELL)
    rows = [_columns(gate or emit, sources[0], previous) for gate in gates]
    weights = np.stack(rows)
    if keep is None:
        weights[2] = np.nan
    if previous is None or cell_before is None or isinstance(previous.operation, Input):
        return Step(place, weights, sources[0], None, cell, None)
    return Step(place, weights, sources[0], previous, cell, cell_before.plain_atoms())


def _columns(gate: Affine, source: Atom, previous: Atom | None) -> Reals:
    units = len(gate.bias)
    recurrent = np.full((units, units), np.nan) if previous is None else gate.terms[previous]
    return np.column_stack([gate.terms[source], recurrent, gate.bias])


def _previous_hidden(tape: Tape, gate: Affine, cell: Affine | None, place: str) -> Atom | None:
    """Of the atoms that feed a gate, the one that goes with the cell state of the step before."""
    if cell is None:
        return None
    if _is_input(cell):
        shape = next(iter(cell.terms)).operation.shape
        inputs = (atom for atom in gate.terms if isinstance(atom.operation, Input))
        found = [atom for atom in inputs if atom.operation.shape == shape]
    else:
        parts = cell.plain_atoms()
        found = [atom for atom in gate.terms if parts and _cell_of(tape, atom) == parts]
    if len(found) != 1:
        raise refusal(place, _NOT_A_CELL)
    return found[0]


def _cell_of(tape: Tape, hidden: Atom) -> frozenset[Atom] | None:
    if not isinstance(hidden.operation, Product):
        return None
    cell = _operand_of(tape, "tanh", _gated(tape, hidden)[1])
    return cell.plain_atoms() if cell else None


def _gated(tape: Tape, atom: Atom) -> tuple[Affine, Affine]:
    """x and y, where the atom is sigmoid(x) * y."""
    product = atom.operation
    if isinstance(product, Product):
        factors: tuple[Tags, Tags] = (atom.pick(product.left), atom.pick(product.right))
        left, right = map(tape.affine, factors)
        for gate, value in ((left, right), (right, left)):
            if logits := _operand_of(tape, "sigmoid", gate):
                return logits, value
    raise refusal(product.place, _NOT_A_CELL)


def _operand_of(tape: Tape, name: str, value: Affine) -> Affine | None:
    """x, if the value is this function of x."""
    match list(value.plain_atoms() or ()):
        case [Atom(Function() as function, _) as atom] if function.name == name:
            return tape.affine(atom.pick(function.operand))
    return None


def _is_input(value: Affine) -> bool:
    return bool(value.plain_atoms()) and [type(atom.operation) for atom in value.terms] == [Input]
