"""Positions and distances, and the checks on what users give for them."""

import math
import reprlib
from dataclasses import dataclass
from numbers import Real

from foreshock_codegen.errors import InputError
from foreshock_codegen.zones.plane import WGS84

KM = 1000.0
"""Distances are in metres: write `30 * KM`."""


def is_finite(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def check_distance(metres: float) -> None:
    if not is_finite(metres) or metres < 0:
        raise InputError(f"{metres!r} is no distance", remedy="Give metres, zero or more.")


def check_type(value: object, expected: type, remedy: str) -> None:
    """Models are users' own Python, which no type checker has seen."""
    if not isinstance(value, expected):
        problem = f"expected a {expected.__name__}, not {reprlib.repr(value)}"
        raise InputError(problem, remedy=remedy)


@dataclass(frozen=True)
class Point:
    """Degrees north and east."""

    lat: float
    lon: float

    def __post_init__(self) -> None:
        if not (is_finite(self.lat) and is_finite(self.lon)):
            remedy = "Give latitude and longitude as finite numbers."
        elif abs(self.lon) <= 90 < abs(self.lat) <= 180:
            remedy = "The two look swapped: latitude comes first."
        elif abs(self.lat) > 90 or abs(self.lon) > 180:
            remedy = "Keep latitude within ±90 and longitude within ±180."
        else:
            return
        raise InputError(f"({self.lat}, {self.lon}) is no position", remedy=remedy)

    def distance_m(self, other: "Point") -> float:
        return float(WGS84.inv(self.lon, self.lat, other.lon, other.lat)[2])


def check_point(value: object) -> None:
    check_type(value, Point, "Write Point(latitude, longitude).")
