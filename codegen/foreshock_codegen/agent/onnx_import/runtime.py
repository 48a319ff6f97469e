"""Run the ONNX file itself in onnxruntime, as an oracle that shares no code with the import."""

from importlib.util import find_spec
from typing import Any

import numpy as np

from foreshock_codegen.agent.formats import Floats
from foreshock_codegen.agent.onnx_import.importer import ImportedModel
from foreshock_codegen.errors import ForeshockError

_TYPES = {"tensor(double)": np.float64, "tensor(float16)": np.float16}
_ONLY_FATAL_MESSAGES = 4


def has_onnxruntime() -> bool:
    return find_spec("onnxruntime") is not None


def run_onnx(model: ImportedModel, inputs: Floats) -> Floats:
    """The file's outputs for `inputs`, both [step, lane, value].

    They are NaN at steps for which the graph gives none. Unless the graph hands its state on, that
    includes all steps beyond one call's.
    """
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = _ONLY_FATAL_MESSAGES
    options.intra_op_num_threads = 1
    try:
        session = onnxruntime.InferenceSession(model.path, options, ["CPUExecutionProvider"])
        batch = model.graph.feed.shape[1]
        lanes = inputs.shape[1]
        padded = np.pad(inputs, ((0, 0), (0, -lanes % batch), (0, 0)))
        batches = np.split(padded, padded.shape[1] // batch, axis=1)
        return np.concatenate([_stream(session, model, part) for part in batches], 1)[:, :lanes]
    except Exception as error:  # Its own errors have no narrower base.
        raise ForeshockError(f"onnxruntime cannot run {model.path}: {error}") from error


def _stream(session: Any, model: ImportedModel, inputs: Floats) -> Floats:
    graph = model.graph
    feeds = {
        item.name: np.zeros(model.shapes[item.name], _TYPES.get(item.type, np.float32))
        for item in session.get_inputs()
    }
    length = len(graph.feed)
    calls = len(inputs) // length if model.carried else 1
    steps, lanes = graph.taps.T
    width = len(
        graph.network.dense[-1].bias if graph.network.dense else graph.network.lstms[-1].bias.T
    )
    outputs = np.full((*inputs.shape[:2], width), np.nan)
    for start in range(0, calls * length, length):
        feeds[graph.source.name].flat[graph.feed] = inputs[start : start + length]
        rows, *states = session.run([model.output, *model.carried.values()], feeds)
        outputs[start + steps, lanes] = rows.reshape(-1, width)
        for name, state in zip(model.carried, states, strict=True):
            feeds[name] = state.reshape(model.shapes[name])
    return outputs
