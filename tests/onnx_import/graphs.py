"""The graphs that the exporters of PyTorch and Keras write, rebuilt with random weights."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

INPUTS, UNITS, STEPS, BATCH = 3, 5, 6, 2
END = 2**31 - 1


class Graph:
    """`graph.Relu(x)` adds a node and gives its output. Arrays and numbers become constants."""

    def __init__(self, seed=0, opset=20):
        self.random = np.random.default_rng(seed)
        self.opset = opset
        self.nodes, self.inputs, self.constants = [], [], []

    def __getattr__(self, operator):
        def add(*operands, outputs=1, **attributes):
            names = [f"{operator}{len(self.nodes)}_{index}" for index in range(outputs)]
            operands = [item if isinstance(item, str) else self.constant(item) for item in operands]
            self.nodes.append(helper.make_node(operator, operands, names, **attributes))
            return names[0] if outputs == 1 else names

        return add

    def constant(self, value):
        value = np.asarray(value)
        value = value.astype(np.float32) if value.dtype == np.float64 else value
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def input(self, *shape, name="x"):
        self.inputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        return name

    def weights(self, *shape):
        return self.random.uniform(-0.7, 0.7, shape)

    def lstm(self, x, *optional, inputs=INPUTS, units=UNITS, directions=1, **attributes):
        shapes = ((4 * units, inputs), (4 * units, units), (8 * units,))
        weights = [self.weights(directions, *shape) for shape in shapes]
        return self.LSTM(x, *weights, *optional, outputs=3, hidden_size=units, **attributes)

    def sequence(self, x=None, *optional, **attributes):
        """[step, sequence, unit]"""
        x = x or self.input(STEPS, BATCH, INPUTS)
        return self.Squeeze(self.lstm(x, *optional, **attributes)[0], [1])

    def gemm(self, x, outputs, inputs=UNITS):
        return self.Gemm(x, self.weights(outputs, inputs), self.weights(outputs), transB=1)

    def dense(self, x, outputs, inputs=UNITS):
        return self.Add(self.MatMul(x, self.weights(inputs, outputs)), self.weights(outputs))

    def save(self, path, outputs, **options):
        outputs = [outputs] if isinstance(outputs, str) else outputs
        infos = [helper.make_tensor_value_info(name, TensorProto.FLOAT, ()) for name in outputs]
        graph = helper.make_graph(self.nodes, "model", self.inputs, infos, self.constants)
        opsets = [helper.make_opsetid("", self.opset)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path, **options)
        return path


def saved(build, folder, seed=0, **options):
    graph = Graph(seed)
    return graph.save(folder / "model.onnx", build(graph), **options)


def torchscript_stack(g):
    x = g.input("batch", "time", INPUTS)
    batch = g.Unsqueeze(g.Gather(g.Shape(x), 0), [0])
    zeros = g.ConstantOfShape(g.Concat([2], batch, [UNITS], axis=0))
    y = g.Transpose(x, perm=[1, 0, 2])
    for layer, inputs in enumerate((INPUTS, UNITS)):
        state = g.Slice(zeros, [layer], [layer + 1], [0])
        y = g.sequence(y, "", state, state, inputs=inputs)
    last = g.Gather(g.Transpose(y, perm=[1, 0, 2]), -1, axis=1)
    return g.Softmax(g.gemm(g.Relu(g.gemm(last, 4)), 3, inputs=4), axis=-1)


def dynamo_every_step(g):
    zeros = np.zeros((1, BATCH, UNITS))
    y, _, _ = g.lstm(g.input(STEPS, BATCH, INPUTS), "", zeros, zeros, direction="forward")
    y = g.Reshape(g.Transpose(y, perm=[0, 2, 1, 3]), [STEPS, BATCH, UNITS])
    return g.Tanh(g.dense(y, 2))


def bare_stack(g):
    y, first, _ = g.lstm(g.input(STEPS, BATCH, INPUTS))
    y, second, _ = g.lstm(g.Squeeze(y, [1]), inputs=UNITS)
    return [g.Squeeze(y, [1]), g.Concat(first, second, axis=0)]


def squeezed_last_state(g):
    x = g.Div(g.Sub(g.input(STEPS, BATCH, INPUTS), [0.5, -1.0, 0.0]), [2.0, 1.0, 0.5])
    last = g.Dropout(g.Gather(g.lstm(x)[1], -1))
    return g.Sigmoid(g.Squeeze(g.gemm(last, 1), [-1]))


def one_step_with_state(g):
    y = g.input(1, 1, INPUTS)
    states = [g.input(2, 1, UNITS, name=name) for name in "hc"]
    last = []
    for layer, inputs in enumerate((INPUTS, UNITS)):
        initial = [g.Slice(state, [layer], [layer + 1], [0]) for state in states]
        y, *final = g.lstm(y, "", *initial, inputs=inputs)
        y = g.Squeeze(y, [1])
        last.append(final)
    return [*(g.Concat(*parts, axis=0) for parts in zip(*last, strict=True)), g.dense(y, 2)]


def tf2onnx_last_step(g):
    x = g.Transpose(g.input("unk", STEPS, INPUTS), perm=[1, 0, 2])
    y = g.sequence(x, activations=["Sigmoid", "Tanh", "Tanh"])
    last = g.Squeeze(g.Slice(y, [-1], [END], [0]), [0])
    normal = g.BatchNormalization(last, *g.weights(3, UNITS), 1 + g.weights(UNITS))
    return g.Sigmoid(g.dense(normal, 1))


def written_out(g, gate="Sigmoid", shared=True, start=0.0):
    """Keras on PyTorch: two layers, each with all its steps spelled out."""
    y = g.Transpose(g.Cast(g.input(BATCH, STEPS, INPUTS), to=1), perm=[1, 0, 2])
    for inputs in (INPUTS, UNITS):
        projected, recurrent = g.dense(y, 4 * UNITS, inputs), g.weights(UNITS, 4 * UNITS)
        hidden, cell = np.full((BATCH, UNITS), start), np.zeros((BATCH, UNITS))
        steps = []
        for step in range(STEPS):
            recurrent = recurrent if shared else g.weights(UNITS, 4 * UNITS)
            logits = g.Add(g.Gather(projected, step), g.MatMul(hidden, recurrent))
            i, f, c, o = g.Split(logits, axis=1, num_outputs=4, outputs=4)
            i, f, o = map(getattr(g, gate), (i, f, o))
            cell = g.Add(g.Mul(f, cell), g.Mul(i, g.Tanh(c)))
            hidden = g.Mul(o, g.Tanh(cell))
            steps.append(g.Unsqueeze(hidden, [0]))
        y = g.Concat(*steps, axis=0)
    return g.dense(hidden, 2)


SUPPORTED = (
    torchscript_stack,
    dynamo_every_step,
    bare_stack,
    squeezed_last_state,
    one_step_with_state,
    tf2onnx_last_step,
    written_out,
)
