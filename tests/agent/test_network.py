import numpy as np
import pytest
from scipy.special import expit

from foreshock_codegen.agent.formats import CELL_LIMIT
from foreshock_codegen.agent.network import (
    Network,
    State,
    forward,
    gradient,
    random_network,
    zero_state,
)


def double_network(rng):
    return Network(*(part + rng.normal(0, 0.3, part.shape) for part in random_network(3, 4, rng)))


def test_forward_pass_follows_the_textbook_equations():
    rng = np.random.default_rng(0)
    network, inputs = double_network(rng), rng.normal(size=(9, 3))
    hidden = cell = np.zeros(4)
    expected = []
    for x in inputs:
        i, f, o, g = network.weights @ np.concatenate([x, hidden]) + network.bias
        cell = expit(f) * cell + expit(i) * np.tanh(g)
        hidden = expit(o) * np.tanh(cell)
        expected.append(network.head @ hidden + network.head_bias)
    trace = forward(network, inputs[..., None], zero_state(network, 1))
    np.testing.assert_allclose(trace.logits, expected, atol=1e-12)


def test_state_carries_from_one_window_to_the_next():
    rng = np.random.default_rng(1)
    network, inputs = double_network(rng), rng.normal(size=(10, 3, 2))
    first = forward(network, inputs[:4], zero_state(network, 2))
    whole = forward(network, inputs, zero_state(network, 2))
    rest = forward(network, inputs[4:], first.final_state)
    np.testing.assert_allclose(rest.logits, whole.logits[4:])


@pytest.mark.parametrize("saturating", [False, True])
def test_gradient_matches_finite_differences(saturating):
    rng = np.random.default_rng(2)
    network, inputs = double_network(rng), rng.normal(size=(12, 3, 5))
    state = State(rng.uniform(-1, 1, (4, 5)), rng.uniform(-1, 1, (4, 5)))
    if saturating:
        network.bias[:, 0], state.cell[0] = 5, CELL_LIMIT - 1.5
    labels, scored = rng.random((2, 12, 5)) < 0.6

    def loss():
        logits = forward(network, inputs, state).logits
        return (np.logaddexp(0, logits) - labels * logits)[scored].mean()

    trace = forward(network, inputs, state)
    assert (trace.cell == CELL_LIMIT).any() == saturating
    for part, slopes in zip(network, gradient(network, trace, labels, scored), strict=True):
        for index in np.ndindex(part.shape):
            part[index] += 1e-5
            above = loss()
            part[index] -= 2e-5
            below = loss()
            part[index] += 1e-5
            assert slopes[index] == pytest.approx((above - below) / 2e-5, abs=1e-9)
