"""Which zones is this point in? Describe them once, then interpret or compile the model."""

from foreshock_codegen.zones.model import DistanceFrom, Many, Model, Result, Within, evaluate
from foreshock_codegen.zones.regions import KM, Circle, Point, Polygon, Region
from foreshock_codegen.zones.router import Router, compile_router

__all__ = [
    "KM",
    "Circle",
    "DistanceFrom",
    "Many",
    "Model",
    "Point",
    "Polygon",
    "Region",
    "Result",
    "Router",
    "Within",
    "compile_router",
    "evaluate",
]
