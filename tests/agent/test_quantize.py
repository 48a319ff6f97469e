import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from foreshock_codegen.agent import reference
from foreshock_codegen.agent.formats import WEIGHT_LIMIT
from foreshock_codegen.agent.network import random_network
from foreshock_codegen.agent.quantize import dequantize, quantize
from foreshock_codegen.errors import InputError


@given(st.integers(0, 1000), st.floats(0, WEIGHT_LIMIT - 1e-3))
def test_rounding_costs_no_more_than_half_a_step(seed, largest):
    network = random_network(3, 2, np.random.default_rng(seed))
    network.weights[...] *= largest / np.abs(network.weights).max()
    restored = dequantize(quantize(network))
    step = np.abs(network.weights).max(axis=-1) / 127 + 2**-12
    assert np.all(np.sqrt(np.mean((restored.weights - network.weights) ** 2, axis=-1)) <= step / 2)
    for before, after in zip(network[1:], restored[1:], strict=True):
        np.testing.assert_allclose(after, before, atol=2**-13)


@pytest.mark.parametrize("weight", [9.0, -9.0, np.nan, np.inf])
def test_a_weight_that_does_not_fit_is_refused(weight):
    network = random_network(3, 2, np.random.default_rng(0))
    network.weights[1, 1, 1] = weight
    with pytest.raises(InputError, match="outside"):
        quantize(network)


def test_activations_are_close_and_monotonic_at_every_logit():
    logits = np.arange(-70_000, 70_000)
    np.testing.assert_allclose(reference.sigmoid(logits) / 2**15, expit(logits / 4096), atol=1e-4)
    np.testing.assert_allclose(reference.tanh(logits) / 2**15, np.tanh(logits / 4096), atol=2e-4)
    assert np.diff(reference.sigmoid(logits)).min() >= 0
