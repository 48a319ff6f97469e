import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreshock_codegen.agent.float_network import run_float
from foreshock_codegen.agent.onnx_import import import_onnx
from foreshock_codegen.errors import InputError
from tests.onnx_import import graphs
from tests.onnx_import.graphs import BATCH, END, INPUTS, STEPS, UNITS, Graph, saved
from tests.onnx_import.oracle import import_error


@pytest.mark.parametrize("build", graphs.SUPPORTED)
def test_exporters_graphs_agree_with_onnxruntime(build, tmp_path):
    assert import_error(saved(build, tmp_path)) < 1e-5


@settings(max_examples=25)
@given(
    order=st.permutations(range(3)),
    sizes=st.tuples(*[st.integers(1, 4)] * 3),
    layers=st.lists(st.integers(1, 4), min_size=1, max_size=3),
    heads=st.lists(st.sampled_from(["Identity", "Relu", "Tanh", "Sigmoid"]), max_size=3),
    last_only=st.booleans(),
)
def test_any_layout_and_depth(order, sizes, layers, heads, last_only, tmp_path_factory):
    def build(g):
        y = g.Transpose(g.input(*(sizes[order.index(axis)] for axis in range(3))), perm=order)
        width = sizes[2]
        for units in layers:
            y, width = g.sequence(y, inputs=width, units=units), units
        y = g.Gather(y, -1) if last_only else y
        for activation in heads:
            y, width = getattr(g, activation)(g.dense(y, 2, width)), 2
        return y

    assert import_error(saved(build, tmp_path_factory.mktemp("model"))) < 1e-5


def test_batch_first_operator_is_the_transposed_one(tmp_path):
    """onnxruntime has no kernel for this layout, so the plain one stands in."""
    inputs = np.random.default_rng(0).normal(size=(STEPS, 1, INPUTS))
    builds = (lambda g: g.lstm(g.input(BATCH, STEPS, INPUTS), layout=1)[0], Graph.sequence)
    models = [import_onnx(saved(build, tmp_path)) for build in builds]
    assert [model.window for model in models] == [STEPS, STEPS]
    assert np.array_equal(*(run_float(model.network, inputs).outputs for model in models))


def test_axes_as_attributes_in_an_old_opset(tmp_path):
    g = Graph(opset=9)
    y = g.Squeeze(g.lstm(g.input(STEPS, BATCH, INPUTS))[0], axes=[1])
    y = g.Squeeze(g.Slice(y, starts=[-1], ends=[END], axes=[0]), axes=[0])
    assert import_error(g.save(tmp_path / "old.onnx", g.Softmax(g.gemm(y, 3)))) < 1e-5


@pytest.mark.parametrize(
    ("build", "window"),
    [
        (graphs.torchscript_stack, None),
        (graphs.one_step_with_state, None),
        (graphs.written_out, STEPS),
    ],
)
def test_window(build, window, tmp_path):
    assert import_onnx(saved(build, tmp_path)).window == window


def test_a_branch_on_a_shape_is_followed(tmp_path):
    """TorchScript guards a squeeze of an open axis in this way."""

    def branch(operator, *operands):
        output = onnx.helper.make_empty_tensor_value_info(operator)
        node = onnx.helper.make_node(operator, operands, [operator])
        return onnx.helper.make_graph([node], operator, [], [output])

    def build(g):
        y = g.dense(g.sequence(), 1)
        is_single = g.Equal(g.Gather(g.Shape(y), [2]), [1])
        squeezed = branch("Squeeze", y, g.constant([2]))
        return g.If(is_single, then_branch=squeezed, else_branch=branch("Relu", y))

    assert import_error(saved(build, tmp_path)) < 1e-5


def test_external_weights(tmp_path):
    options = {"save_as_external_data": True, "location": "model.data", "size_threshold": 200}
    path = saved(graphs.dynamo_every_step, tmp_path, **options)
    assert import_error(path) < 1e-5
    (tmp_path / "model.data").unlink()
    with pytest.raises(InputError, match="external weights"):
        import_onnx(path)


def test_a_second_head_is_not_dropped_in_silence(tmp_path, caplog):
    def build(g):
        y = g.sequence()
        return [g.dense(y, 1), g.Relu(g.dense(y, 2))]

    assert len(import_onnx(saved(build, tmp_path)).network.dense[0].bias) == 1
    assert "Relu" in caplog.text


def x(g, steps=STEPS):
    return g.input(steps, BATCH, INPUTS)


def residual(g):
    y = g.sequence()
    return g.Add(y, g.sequence(y, inputs=UNITS))


def decoder(g):
    _, hidden, cell = g.lstm(x(g))
    return g.sequence("x", "", hidden, cell)


REFUSED = {
    "GRU": lambda g: g.GRU(x(g), g.weights(1, 6, INPUTS), g.weights(1, 6, 2), hidden_size=2),
    "Conv": lambda g: g.sequence(g.Conv(x(g), g.weights(BATCH, BATCH, 1))),
    "Elu": lambda g: g.Elu(g.dense(g.sequence(), 2)),
    "ReduceMean": lambda g: g.ReduceMean(g.sequence(), [0]),
    "HardSigmoid": lambda g: graphs.written_out(g, gate="HardSigmoid"),
    "LSTM.*bidirectional": lambda g: g.lstm(x(g), directions=2, direction="bidirectional")[0],
    "LSTM.*reverse": lambda g: g.sequence(direction="reverse"),
    "LSTM.*peepholes": lambda g: g.sequence(None, "", "", "", g.weights(1, 3 * UNITS)),
    "LSTM.*Relu": lambda g: g.sequence(activations=["Sigmoid", "Relu", "Relu"]),
    "LSTM.*clip": lambda g: g.sequence(clip=1.0),
    "LSTM.*input_forget": lambda g: g.sequence(input_forget=1),
    "LSTM.*sequence_lens": lambda g: g.sequence(None, np.array([2, STEPS], np.int32)),
    "LSTM.*other than zero": lambda g: g.sequence(None, "", g.weights(1, BATCH, UNITS)),
    "LSTM.*initial state must": decoder,
    "LSTM.*cell state": lambda g: g.dense(g.lstm(x(g))[2], 1),
    "LSTM.*one by one": lambda g: g.sequence(g.Gather(g.sequence(), [0, 2, 5]), inputs=UNITS),
    "LSTM.*Flatten": lambda g: g.dense(g.Flatten(g.sequence(), axis=0), 1, STEPS * BATCH * UNITS),
    "Relu.*before an LSTM": lambda g: g.sequence(g.Relu(x(g))),
    "Softmax.*last axis": lambda g: g.Softmax(g.sequence(), axis=0),
    "Softmax.*last layer": lambda g: g.dense(g.Softmax(g.sequence()), 1),
    "Softmax.*all its values": lambda g: g.Gather(g.Softmax(g.sequence()), [1, 2], axis=2),
    "Mul.*standard LSTM": lambda g: g.Mul(*[g.sequence()] * 2),
    "Mul.*differ between steps": lambda g: graphs.written_out(g, shared=False),
    "Mul.*not zero": lambda g: graphs.written_out(g, start=0.5),
    "Add of several": residual,
    "different dense layers": lambda g: g.Add(g.sequence(), g.weights(STEPS, 1, 1)),
    "Gather.*leaves out": lambda g: g.Gather(g.sequence(), 0),
    "Slice.*leaves out": lambda g: g.sequence(g.Slice(x(g, "time"), [-10], [END], [0])),
    "Slice.*reverses": lambda g: g.sequence(g.Slice(x(g), [-1], [-END], [0], [-1])),
    "MatMul.*not finite": lambda g: g.MatMul(g.sequence(), np.full((UNITS, 1), np.nan)),
    "no LSTM": lambda g: g.dense(x(g), 1, INPUTS),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_operator(message, tmp_path):
    with pytest.raises(InputError, match=rf"model\.onnx: .*{message}"):
        import_onnx(saved(REFUSED[message], tmp_path))


@pytest.mark.parametrize("kept", [0, 0.01, 0.5])
def test_a_file_that_is_cut_short(kept, tmp_path):
    path = saved(graphs.bare_stack, tmp_path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match="not an ONNX model"):
        import_onnx(path)
