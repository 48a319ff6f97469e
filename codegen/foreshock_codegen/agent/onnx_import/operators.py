"""Run an ONNX graph on tags. Whatever depends on no input is computed by onnx's own evaluator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

from foreshock_codegen.agent.onnx_import.tape import (
    Function,
    Product,
    Projection,
    Reals,
    Recurrence,
    Signal,
    Sum,
    Tags,
    Tape,
    Value,
    refusal,
)
from foreshock_codegen.errors import InputError
from foreshock_codegen.files.wording import show

STANDARD_DOMAINS = ("", "ai.onnx")

_MOVES = {
    *("Concat", "Expand", "Flatten", "Gather", "Identity", "Reshape"),
    *("Slice", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"),
}
_MEASURES = {"Shape", "Size"}
_NEVER_CONSTANT = ("Random", "Bernoulli", "Multinomial", "Loop", "Scan")
_FLOATS = {onnx.TensorProto.FLOAT16, onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE}
_LSTM_ACTIVATIONS = ["sigmoid", "tanh", "tanh"]


@dataclass(frozen=True)
class _Call:
    tape: Tape
    operator: str
    place: str
    arguments: Sequence[Value | None]
    attributes: Mapping[str, Any]
    opset: int

    def optional(self, index: int) -> Value | None:
        return self.arguments[index] if index < len(self.arguments) else None

    def tags(self, index: int) -> Tags:
        if not isinstance(value := self.optional(index), Signal):
            raise refusal(self.place, f"operand {index + 1} must come from the model's input")
        return value.tags

    def constant(self, index: int) -> Reals:
        if not isinstance(value := self.optional(index), np.ndarray):
            raise refusal(self.place, f"operand {index + 1} must be a constant")
        if not np.isfinite(value).all():
            remedy = "Check that training converged."
            raise InputError("a weight is not finite", place=self.place, remedy=remedy)
        return value.astype(np.float64)

    def sum(self, *terms: tuple[Tags, Reals | float], offset: Reals | float = 0.0) -> Signal:
        flat = np.broadcast_arrays(offset, *(part for term in terms for part in term))
        pairs = tuple(zip(flat[1::2], flat[2::2], strict=True))
        return self.tape.record(Sum(self.place, flat[0].shape, pairs, flat[0]))


def run_graph(graph: onnx.GraphProto, values: dict[str, Value], tape: Tape, opset: int) -> None:
    """Add every tensor of the graph to `values`, which holds its inputs."""
    values.update({tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer})
    for node in graph.node:
        place = f"{node.op_type} {show(node.name)}" if node.name else node.op_type
        attributes = {item.name: onnx.helper.get_attribute_value(item) for item in node.attribute}
        arguments = [values[name] if name else None for name in node.input]
        call = _Call(tape, node.op_type, place, arguments, attributes, opset)
        try:
            results = _run_node(node, call, values)
        except InputError:
            raise
        except (ValueError, IndexError, TypeError, RuntimeError) as error:
            reason = str(error).partition("\n")[0].rstrip(".")
            remedy = "Export the model again, with inputs of a fixed shape."
            raise InputError(f"cannot be run: {reason}", place=place, remedy=remedy) from None
        values.update(zip(node.output, results, strict=False))


def _run_node(node: onnx.NodeProto, call: _Call, values: dict[str, Value]) -> Sequence[Value]:
    varying = [isinstance(argument, Signal) for argument in call.arguments]
    if node.domain not in STANDARD_DOMAINS or node.op_type.startswith(_NEVER_CONSTANT):
        raise refusal(call.place, "this operator is not supported")
    if node.op_type == "If":
        branch = call.attributes["then_branch" if call.constant(0).item() else "else_branch"]
        run_graph(branch, values, call.tape, call.opset)
        return [values[output.name] for output in branch.output]
    if not any(varying) or node.op_type in _MEASURES:
        return _evaluate(node, call)
    if node.op_type in _MOVES:
        if not (all(varying) if node.op_type == "Concat" else not any(varying[1:])):
            raise refusal(call.place, "mixes data with constants or indices")
        return [Signal(tags) for tags in _evaluate(node, call)]
    if node.op_type == "LSTM":
        return _lstm(call)
    if node.op_type not in _ARITHMETIC:
        raise refusal(call.place, "this operator is not supported")
    return [_ARITHMETIC[node.op_type](call)]


def _evaluate(node: onnx.NodeProto, call: _Call) -> list[NDArray[Any]]:
    feeds = {
        name: value.tags if isinstance(value, Signal) else value
        for name, value in zip(node.input, call.arguments, strict=True)
        if name
    }
    # A lone node would be run at the newest opset, whatever the file's.
    inputs, outputs = (
        [onnx.helper.make_empty_tensor_value_info(name) for name in names]
        for names in (feeds, node.output)
    )
    graph = onnx.helper.make_graph([node], "node", inputs, outputs)
    evaluator = ReferenceEvaluator(graph, opsets=dict.fromkeys(STANDARD_DOMAINS, call.opset))
    return [np.asarray(result) for result in evaluator.run(None, feeds)]


def _add(call: _Call) -> Signal:
    signs = (1.0, -1.0 if call.operator == "Sub" else 1.0)
    terms, offset = [], np.zeros(())
    for index, (operand, sign) in enumerate(zip(call.arguments, signs, strict=True)):
        if isinstance(operand, Signal):
            terms.append((operand.tags, sign))
        else:
            offset = sign * call.constant(index)
    return call.sum(*terms, offset=offset)


def _multiply(call: _Call) -> Signal:
    left, right = call.arguments
    if isinstance(left, Signal) and isinstance(right, Signal):
        first, second = np.broadcast_arrays(left.tags, right.tags)
        return call.tape.record(Product(call.place, first.shape, first, second))
    varying = 0 if isinstance(left, Signal) else 1
    return call.sum((call.tags(varying), call.constant(1 - varying)))


def _divide(call: _Call) -> Signal:
    if not (divisor := call.constant(1)).all():
        raise InputError("divides by zero", place=call.place, remedy="Check the model's scaling.")
    return call.sum((call.tags(0), 1 / divisor))


def _project(call: _Call, tags: Tags, matrix: Reals) -> Signal:
    if matrix.ndim != 2 or matrix.shape[0] != tags.shape[-1]:
        raise refusal(call.place, f"weights of shape {matrix.shape} do not fit {tags.shape}")
    shape = (*tags.shape[:-1], matrix.shape[1])
    return call.tape.record(Projection(call.place, shape, tags.reshape(-1, len(matrix)), matrix.T))


def _gemm(call: _Call) -> Signal:
    tags = call.tags(0).T if call.attributes.get("transA") else call.tags(0)
    matrix = call.constant(1).T if call.attributes.get("transB") else call.constant(1)
    product = _project(call, tags, call.attributes.get("alpha", 1.0) * matrix)
    addend, beta = call.optional(2), call.attributes.get("beta", 1.0)
    if isinstance(addend, Signal):
        return call.sum((product.tags, 1.0), (addend.tags, beta))
    return call.sum((product.tags, 1.0), offset=0.0 if addend is None else beta * call.constant(2))


def _batch_normalization(call: _Call) -> Signal:
    if call.attributes.get("training_mode"):
        raise _in_training(call)
    tags = call.tags(0)
    channels = (-1, *[1] * (tags.ndim - 2))
    gain, bias, mean, variance = (call.constant(at).reshape(channels) for at in range(1, 5))
    factor = gain / np.sqrt(variance + call.attributes.get("epsilon", 1e-5))
    return call.sum((tags, factor), offset=bias - factor * mean)


def _function(call: _Call) -> Signal:
    tags = call.tags(0)
    if call.operator == "Softmax":
        axis = call.attributes.get("axis", -1 if call.opset >= 13 else 1)
        if axis not in (-1, tags.ndim - 1):
            raise refusal(call.place, "is not over the last axis")
    return call.tape.record(Function(call.place, tags.shape, call.operator.lower(), tags))


def _cast(call: _Call) -> Signal:
    if call.attributes["to"] not in _FLOATS:
        raise refusal(call.place, "converts data to something other than floating point")
    return Signal(call.tags(0))


def _dropout(call: _Call) -> Signal:
    if call.optional(2) is not None and call.constant(2).any():
        raise _in_training(call)
    return Signal(call.tags(0))


def _in_training(call: _Call) -> InputError:
    remedy = "Export the model for inference; in PyTorch, call eval() first."
    return InputError("is in training mode", place=call.place, remedy=remedy)


def _lstm(call: _Call) -> list[Signal]:
    _refuse_lstm_variants(call)
    batch_first = bool(call.attributes.get("layout"))
    inputs = call.tags(0).swapaxes(0, 1) if batch_first else call.tags(0)
    (weights,), (recurrent,) = call.constant(1), call.constant(2)
    steps, sequences, width = inputs.shape
    units = recurrent.shape[1]
    if weights.shape != (4 * units, width) or len(recurrent) != 4 * units:
        raise ValueError(f"weights of shape {weights.shape} do not fit {width} inputs")
    if call.optional(4) is not None and (call.constant(4) != steps).any():
        raise refusal(call.place, "sequence_lens, for padded sequences, is not supported")
    biases = np.zeros(8 * units) if call.optional(3) is None else call.constant(3)
    bias = biases.reshape(2, 4 * units).sum(axis=0)
    initial = tuple(_initial_state(call, index, (sequences, units)) for index in (5, 6))
    shape = (2, steps, sequences, units)
    operation = Recurrence(call.place, shape, inputs, weights, recurrent, bias, initial)
    hidden, cell = call.tape.record(operation).tags
    if batch_first:
        results = (hidden.swapaxes(0, 1)[:, :, None], hidden[-1][:, None], cell[-1][:, None])
    else:
        results = (hidden[:, None], hidden[-1:], cell[-1:])
    return [Signal(tags) for tags in results]


def _refuse_lstm_variants(call: _Call) -> None:
    direction = call.attributes.get("direction", b"forward").decode()
    activations = [name.decode() for name in call.attributes.get("activations", ())]
    variants = {
        f"the direction {direction}": direction != "forward",
        f"using the activations {', '.join(activations)}": bool(activations)
        and [name.lower() for name in activations] != _LSTM_ACTIVATIONS,
        "clip": "clip" in call.attributes,
        "input_forget": call.attributes.get("input_forget"),
        "having peepholes": call.optional(7) is not None and call.constant(7).any(),
    }
    for variant, present in variants.items():
        if present:
            raise refusal(call.place, f"{variant} is not supported")


def _initial_state(call: _Call, index: int, shape: tuple[int, int]) -> Tags | None:
    state = call.optional(index)
    if isinstance(state, Signal):
        return state.tags.reshape(shape)
    if state is not None and state.any():
        raise refusal(call.place, "an initial state other than zero is not supported")
    return None


_ARITHMETIC: Mapping[str, Callable[[_Call], Signal]] = {
    "Add": _add,
    "BatchNormalization": _batch_normalization,
    "Cast": _cast,
    "Div": _divide,
    "Dropout": _dropout,
    "Gemm": _gemm,
    "MatMul": lambda call: _project(call, call.tags(0), call.constant(1)),
    "Mul": _multiply,
    "Sub": _add,
    **dict.fromkeys(("Relu", "Sigmoid", "Softmax", "Tanh"), _function),
}
