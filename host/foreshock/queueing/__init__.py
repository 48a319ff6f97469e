"""Steady-state queueing models of a network or of one thread. The manual is docs/queueing.md."""

from foreshock.queueing.model import Model, Station, load_model
from foreshock.queueing.network import solve
from foreshock.queueing.solution import Method, NetworkFigures, Solution, StationFigures
from foreshock.queueing.thread import Load, ThreadEstimate, estimate_thread

__all__ = [
    "Load",
    "Method",
    "Model",
    "NetworkFigures",
    "Solution",
    "Station",
    "StationFigures",
    "ThreadEstimate",
    "estimate_thread",
    "load_model",
    "solve",
]
