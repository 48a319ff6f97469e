"""The agent: what a step of its LSTM costs, and how well it predicts."""

from collections.abc import Iterator

from ci.benchmarks import Figure
from ci.benchmarks.agent import kernel, skill


def figures() -> Iterator[Figure]:
    yield from kernel.figures()
    yield from skill.figures()
