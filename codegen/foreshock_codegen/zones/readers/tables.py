"""The `[zones]` of a TOML file, such as fleet.toml."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from foreshock_codegen.errors import InputError
from foreshock_codegen.files import Settings, read_toml, validate
from foreshock_codegen.files.wording import spell_key
from foreshock_codegen.zones.buffer import Buffered, Corridor
from foreshock_codegen.zones.grid import Grid
from foreshock_codegen.zones.model import Many, Model, Result, Within
from foreshock_codegen.zones.points import KM, Point
from foreshock_codegen.zones.readers import load_model
from foreshock_codegen.zones.readers.places import located
from foreshock_codegen.zones.regions import AllOf, AnyOf, Circle, Region
from foreshock_codegen.zones.schema import Position, Zone
from foreshock_codegen.zones.shapes import Box, LeftOf, Polygon, RightOf
from foreshock_codegen.zones.times import Daily, During


class _Document(Settings):
    zones: dict[str, Zone]


def read(file: Path) -> Model:
    document = read_toml(file)
    if not document.get("zones"):
        raise InputError("has no zones", remedy="Add a table [zones.NAME] for each.")
    return model_of(validate({"zones": document["zones"]}, _Document, file=file).zones, file)


def model_of(zones: Mapping[str, Zone], file: Path | None) -> Model:
    """Paths start from the folder of `file`. A grid or a file brings its own labels."""
    folder = file.parent if file else Path()
    model = Many()
    for name, zone in zones.items():
        with located(file, spell_key(["zones", name])):
            then = _labelled(zone, name, folder) or Result(name)
            model.branch(Within(AllOf(*_conditions(zone, folder)), then))
    return model


def _labelled(zone: Zone, name: str, folder: Path) -> Model | None:
    if grid := zone.grid:
        pattern = zone.label or name.replace("{", "{{").replace("}", "}}") + "-r{row}c{column}"
        return Grid(*grid.sides, grid.cell_deg, grid.overlap_deg, pattern)
    if zone.file is None:
        return None
    if zone.file.lower().endswith((".py", ".toml")):
        # So that checking someone's fleet never runs their code, and no file includes itself.
        raise InputError(
            "only a map can be a zones file here", remedy="Use GeoJSON, KML, CSV or a Shapefile."
        )
    return load_model(folder / zone.file, zone.label, buffer_m=(zone.buffer_km or 0) * KM)


def _region(zone: Zone, folder: Path) -> Region:
    """Inside another zone, a grid or a file stands for all of its zones together."""
    regions = list(_conditions(zone, folder))
    if labelled := _labelled(zone, "", folder):
        regions.append(AnyOf(*(AllOf(*each) for _, each in labelled.rules())))
    return AllOf(*regions)


def _conditions(zone: Zone, folder: Path) -> Iterator[Region]:
    if (shape := _shape(zone)) is not None:
        yield shape
    if zone.during:
        yield During(zone.during.start, zone.during.end, zone.during.every_s)
    if zone.daily:
        yield Daily(zone.daily.start, zone.daily.end)
    yield from (_region(each, folder) for each in zone.all_of or ())
    if zone.any_of:
        yield AnyOf(*(_region(each, folder) for each in zone.any_of))
    if zone.outside:
        yield ~_region(zone.outside, folder)


def _shape(zone: Zone) -> Region | None:
    buffer_m = (zone.buffer_km or 0) * KM
    if zone.centre and zone.radius_km:
        return Circle(zone.centre.point, zone.radius_km * KM, zone.hole_km * KM)
    if zone.line is not None:
        return Corridor(_points(zone.line), buffer_m)
    if ends := zone.left_of or zone.right_of:
        return (LeftOf if zone.left_of else RightOf)(*_points(ends))
    if zone.polygon is not None:
        polygon = Polygon(_points(zone.polygon), [_points(hole) for hole in zone.holes])
        return Buffered(polygon, buffer_m) if buffer_m else polygon
    if zone.box:
        return Buffered(Box(*zone.box.sides), buffer_m) if buffer_m else Box(*zone.box.sides)
    return None


def _points(positions: Sequence[Position]) -> list[Point]:
    return [position.point for position in positions]
