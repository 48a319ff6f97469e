"""What a `[zones.NAME]` table of fleet.toml may hold."""

import datetime as dt
from typing import Annotated, Self

from pydantic import Field, model_validator

from foreshock_codegen.errors import InputError
from foreshock_codegen.files import Settings, check_position
from foreshock_codegen.zones.points import Point

_SHAPES = ("centre", "polygon", "box", "line", "left_of", "right_of", "grid", "file")
_CONDITIONS = ("during", "daily", "all_of", "any_of", "outside")
# Keys that mean nothing without one of some others.
_NEEDS = {
    "centre": ("radius_km",),
    "radius_km": ("centre",),
    "hole_km": ("centre",),
    "holes": ("polygon",),
    "line": ("buffer_km",),
    "buffer_km": ("polygon", "box", "line", "file"),
    "label": ("file", "grid"),
}


class Position(Settings):
    lat: float = Field(description="degrees north")
    lon: float = Field(description="degrees east")

    @model_validator(mode="after")
    def _on_earth(self) -> Self:
        check_position(self.lat, self.lon)
        return self

    @property
    def point(self) -> Point:
        return Point(self.lat, self.lon)


class Extent(Settings):
    south: float
    west: float
    north: float
    east: float

    @property
    def sides(self) -> tuple[float, float, float, float]:
        return self.south, self.west, self.north, self.east


class Cells(Extent):
    cell_deg: float = Field(gt=0)
    overlap_deg: float = Field(default=0, ge=0)


class Period(Settings):
    start: dt.datetime
    end: dt.datetime
    every_s: Annotated[int, Field(gt=0)] | None = None


class Hours(Settings):
    start: str | dt.time
    end: str | dt.time


class Zone(Settings):
    """At most one shape, and any conditions. A point must meet all that are given."""

    centre: Position | None = None
    radius_km: Annotated[float, Field(gt=0, le=20_000)] | None = None
    hole_km: float = Field(default=0, ge=0)
    polygon: tuple[Position, ...] | None = None
    holes: tuple[tuple[Position, ...], ...] = ()
    box: Extent | None = None
    line: tuple[Position, ...] | None = None
    left_of: tuple[Position, Position] | None = None
    right_of: tuple[Position, Position] | None = None
    grid: Cells | None = None
    file: Annotated[str, Field(min_length=1)] | None = None
    label: str | None = None
    buffer_km: Annotated[float, Field(gt=0)] | None = None
    during: Period | None = None
    daily: Hours | None = None
    all_of: Annotated[tuple["Zone", ...], Field(min_length=1)] | None = None
    any_of: Annotated[tuple["Zone", ...], Field(min_length=1)] | None = None
    outside: "Zone | None" = None

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        given = self.model_fields_set
        shapes = [key for key in _SHAPES if key in given]
        if len(shapes) > 1:
            raise InputError(
                f"one zone has both {shapes[0]} and {shapes[1]}",
                remedy="Keep one, or list them as all_of = [{...}, {...}] or any_of.",
            )
        for key, needed in _NEEDS.items():
            if key in given and given.isdisjoint(needed):
                others = " or ".join(needed)
                raise InputError(f"{key} needs {others}", remedy=f"Add {others}, or remove {key}.")
        if not shapes and given.isdisjoint(_CONDITIONS):
            raise InputError(
                "the zone has no shape",
                remedy=f"Give centre and radius_km, or one of {', '.join(_SHAPES[1:])}.",
            )
        return self
