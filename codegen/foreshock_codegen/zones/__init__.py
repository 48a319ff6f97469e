"""Which zones is this point in? Describe them once, then interpret or compile the model."""

from foreshock_codegen.zones.buffer import Buffered, Corridor
from foreshock_codegen.zones.grid import Grid
from foreshock_codegen.zones.interpreter import evaluate, labels_ever, labels_touching, outlines
from foreshock_codegen.zones.model import DistanceFrom, Many, Model, Result, Within, model_hash
from foreshock_codegen.zones.points import KM, Point
from foreshock_codegen.zones.readers import load_model
from foreshock_codegen.zones.regions import AllOf, AnyOf, Circle, Region
from foreshock_codegen.zones.router import Router, compile_router
from foreshock_codegen.zones.shapes import Box, LeftOf, MultiPolygon, Polygon, RightOf
from foreshock_codegen.zones.times import Daily, During

__all__ = [
    "KM",
    "AllOf",
    "AnyOf",
    "Box",
    "Buffered",
    "Circle",
    "Corridor",
    "Daily",
    "DistanceFrom",
    "During",
    "Grid",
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
    "labels_ever",
    "labels_touching",
    "load_model",
    "model_hash",
    "outlines",
]
