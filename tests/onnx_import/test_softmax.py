import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.special import softmax

from foreshock_codegen.agent.onnx_import.softmax import softmax_sources
from foreshock_codegen.agent.quantized import Encoding
from foreshock_codegen.native import load_library

pytestmark = pytest.mark.native


def test_softmax_agrees_with_scipy():
    scales, offsets = np.array([1e-4, 3e-4, 1e-3, 1e-13]), np.array([0.5, -2.0, 1.0, 3.0])
    outputs = [Encoding(scale=s, offset=o) for s, o in zip(scales, offsets, strict=True)]
    library = load_library(softmax_sources(outputs), "void fs_softmax(int16_t *, uint16_t *);")

    @given(st.lists(st.integers(-32768, 32767), min_size=4, max_size=4))
    @example([-32768, -32768, 32767, -32768])
    def check(logits):
        probabilities = library.ffi.new("uint16_t[4]")
        library.lib.fs_softmax(logits, probabilities)
        expected = softmax(offsets + scales * logits)
        assert np.abs(np.array(list(probabilities)) / 65535 - expected).max() < 5e-4

    check()
