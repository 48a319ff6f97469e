import numpy as np
from scipy.special import softmax

from foreshock_codegen.agent.float_network import run_float
from foreshock_codegen.agent.onnx_import import import_onnx, run_onnx


def import_error(path):
    """The largest difference between the imported network and onnxruntime."""
    model = import_onnx(path)
    inputs = np.random.default_rng(1).normal(size=(140, 3, model.network.inputs))
    ours = run_float(model.network, inputs).outputs
    ours = softmax(ours, axis=-1) if model.softmax else ours
    theirs = run_onnx(model, inputs)
    given = np.isfinite(theirs)
    assert given.any(axis=0).all()
    return np.abs(ours - theirs)[given].max()
