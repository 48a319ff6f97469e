"""Fit the floating-point LSTM: Adam, on windows of streams whose state carries on."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from foreshock_codegen.agent.formats import SIGNAL_BITS, WEIGHT_LIMIT, Floats, to_float
from foreshock_codegen.agent.network import (
    Network,
    forward,
    gradient,
    random_network,
    sigmoid,
    zero_state,
)
from foreshock_codegen.agent.surges import Examples

Progress = Callable[[float], None]
"""Takes the share of the work that is done, from 0 to 1."""

_LANES = 64
_WINDOW = 40
_RESTART_CHANCE = 1 / 32  # Of a lane, after each window.
_PEAK_RATE = 0.02
_INPUT_DECAY = 0.25
_FEEDBACK_DECAY = 0.8  # Strong feedback would amplify the rounding errors of the integer kernel.
_GRADIENT_LIMIT = 0.25
_SOFTNESS = 128  # Levels.


class _Adam:
    """With decoupled weight decay. Changes the network in place."""

    _MEAN_MEMORY = 0.9
    _SQUARE_MEMORY = 0.99

    def __init__(self, network: Network) -> None:
        self._network = network
        self._means = [np.zeros_like(part) for part in network]
        self._squares = [np.zeros_like(part) for part in network]
        self._count = 0

    def update(self, slopes: Network, rate: float) -> None:
        self._count += 1
        rate *= math.sqrt(1 - self._SQUARE_MEMORY**self._count)
        rate /= 1 - self._MEAN_MEMORY**self._count
        hidden = len(self._network.head)
        self._network.weights[..., :-hidden] *= 1 - rate * _INPUT_DECAY
        self._network.weights[..., -hidden:] *= 1 - rate * _FEEDBACK_DECAY
        parts = zip(self._network, slopes, self._means, self._squares, strict=True)
        for part, slope, mean, square in parts:
            mean += (1 - self._MEAN_MEMORY) * (slope - mean)
            square += (1 - self._SQUARE_MEMORY) * (slope**2 - square)
            part -= rate * mean / (np.sqrt(square) + 1e-8)
            part.clip(-WEIGHT_LIMIT, WEIGHT_LIMIT, out=part)


def fit(
    examples: Sequence[Examples], *, hidden: int, updates: int, seed: int, progress: Progress
) -> Network:
    """Lanes read on from one node's stream into the next, keeping their state.

    So the network meets states as old as those on a node that has run for long, while lanes that
    restart now and then teach it the state after a reset.
    """
    rng = np.random.default_rng(seed)
    steps, _, width = examples[0].features.shape
    tape = np.concatenate(
        [each.features.transpose(1, 0, 2).reshape(-1, width) for each in examples]
    )
    labels = np.concatenate([_targets(each).T.ravel() for each in examples])
    scored = np.concatenate([each.scored.T.ravel() for each in examples])
    nodes = len(tape) // steps

    network = random_network(width, hidden, rng)
    prevalence = (labels[scored].sum() + 1) / (scored.sum() + 2)
    network.head_bias[0] = math.log(prevalence / (1 - prevalence))
    optimiser = _Adam(network)
    state = zero_state(network, _LANES)
    position = rng.integers(len(tape), size=_LANES)
    for update in range(updates):
        window = (position + np.arange(_WINDOW)[:, None]) % len(tape)
        inputs = np.ascontiguousarray(tape[window].transpose(0, 2, 1))
        trace = forward(network, to_float(inputs, SIGNAL_BITS), state)
        slopes = gradient(network, trace, labels[window], scored[window])
        optimiser.update(_limited(slopes), _PEAK_RATE * (1 - update / updates))

        state = trace.final_state
        restart = rng.random(_LANES) < _RESTART_CHANCE
        state.hidden[:, restart] = state.cell[:, restart] = 0
        position = np.where(restart, steps * rng.integers(nodes, size=_LANES), position + _WINDOW)
        progress((update + 1) / updates)
    return network


def _targets(examples: Examples) -> Floats:
    """A near miss counts as part of an onset, and a bare onset as less than a whole one."""
    return sigmoid(examples.peak.astype(np.float32) / _SOFTNESS)


def _limited(slopes: Network) -> Network:
    norm = math.sqrt(sum(float(np.sum(slope**2)) for slope in slopes))
    return Network(*(slope * (_GRADIENT_LIMIT / max(norm, _GRADIENT_LIMIT)) for slope in slopes))
