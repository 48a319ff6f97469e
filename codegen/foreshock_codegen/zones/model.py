"""The tree that gives labels to places, and the interpreter that defines what it means."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from foreshock_codegen.cache import digest
from foreshock_codegen.zones.regions import Circle, Point, Region, check_point, check_type

Rule = tuple[str, tuple[Region, ...]]
"""A label, and the regions that a point must all be in to get it."""


class Model(ABC):
    """A node of the tree. Any node can be the root."""

    @abstractmethod
    def labels_at(self, point: Point) -> Iterator[str]: ...

    @abstractmethod
    def rules(self) -> Iterator[Rule]:
        """One rule for each `Result` below this node."""


def check_model(value: object) -> None:
    check_type(value, Model, 'Use Result("label"), Within, DistanceFrom or Many.')


@dataclass(frozen=True)
class Result(Model):
    """Gives `label` to every point that gets here."""

    label: str

    def __post_init__(self) -> None:
        check_type(self.label, str, "Put the label in quotes.")

    def labels_at(self, point: Point) -> Iterator[str]:
        yield self.label

    def rules(self) -> Iterator[Rule]:
        yield self.label, ()


@dataclass(frozen=True)
class Within(Model):
    """Passes the points of `region` on to `then`."""

    region: Region
    then: Model

    def __post_init__(self) -> None:
        check_type(self.region, Region, "Use a Circle or a Polygon.")
        check_model(self.then)

    def labels_at(self, point: Point) -> Iterator[str]:
        if self.region.contains(point):
            yield from self.then.labels_at(point)

    def rules(self) -> Iterator[Rule]:
        for label, regions in self.then.rules():
            yield label, (self.region, *regions)


class Many(Model):
    """Passes every point on to all of its branches."""

    def __init__(self) -> None:
        self._branches: list[Model] = []

    def branch(self, then: Model) -> Self:
        """Add a branch to this node, and return the node."""
        check_model(then)
        self._branches.append(then)
        return self

    def labels_at(self, point: Point) -> Iterator[str]:
        for branch in self._branches:
            yield from branch.labels_at(point)

    def rules(self) -> Iterator[Rule]:
        for branch in self._branches:
            yield from branch.rules()


class DistanceFrom(Many):
    """Branches by geodesic distance. Every threshold that holds applies, its limits included."""

    def __init__(self, centre: Point) -> None:
        super().__init__()
        check_point(centre)
        self.centre = centre

    def lower_than(self, distance_m: float, then: Model) -> Self:
        return self.branch(Within(Circle(self.centre, distance_m), then))

    def between(self, near_m: float, far_m: float, then: Model) -> Self:
        return self.branch(Within(Circle(self.centre, far_m, hole_m=near_m), then))


def evaluate(model: Model, lat: float, lon: float) -> list[str]:
    """The labels of a position, exactly, sorted."""
    check_model(model)
    return sorted(set(model.labels_at(Point(lat, lon))))


def model_hash(model: Model) -> str:
    """32 hex digits that depend on the rules, but not on the order of the branches."""
    return digest(
        sorted(
            json.dumps([label, *(region.definition() for region in regions)])
            for label, regions in model.rules()
        )
    )
