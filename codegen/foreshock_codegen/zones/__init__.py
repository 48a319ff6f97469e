"""Which zones is this point in? Describe them once, then interpret or compile the model."""

from foreshock_codegen.zones.interpreter import evaluate, labels_touching, outlines
from foreshock_codegen.zones.model import DistanceFrom, Many, Model, Result, Within, model_hash
from foreshock_codegen.zones.points import KM, Point
from foreshock_codegen.zones.regions import AllOf, AnyOf, Circle, Region
from foreshock_codegen.zones.router import Router, compile_router
from foreshock_codegen.zones.shapes import Box, LeftOf, MultiPolygon, Polygon, RightOf
from foreshock_codegen.zones.times import Daily, During

__all__ = [
    "KM",
    "AllOf",
    "AnyOf",
    "Box",
    "Circle",
    "Daily",
    "DistanceFrom",
    "During",
    "LeftOf",
    "Many",
    "Model",
    "MultiPolygon",
    "Point",
    "Polygon",
    "Region",
    "Result",
    "RightOf",
    "Router",
    "Within",
    "compile_router",
    "evaluate",
    "labels_touching",
    "model_hash",
    "outlines",
]
