"""GeoJSON: a FeatureCollection, a Feature or a bare geometry."""

from pathlib import Path
from typing import Any

from pyproj import Transformer

from foreshock_codegen.errors import InputError
from foreshock_codegen.files import read_json
from foreshock_codegen.zones.readers.features import Feature, Layer
from foreshock_codegen.zones.readers.geometry import Geometry, converter
from foreshock_codegen.zones.readers.places import located


def read(file: Path) -> Layer:
    document = read_json(file)
    members = document.get("features", [document]) if isinstance(document, dict) else document
    if not isinstance(members, list):
        raise InputError("is not GeoJSON", remedy="Export a FeatureCollection of polygons.")
    to_degrees = _converter(document, None)
    features = []
    for index, member in enumerate(members):
        with located(file, place := f"feature {index}"):
            features.append(_feature(member, place, to_degrees))
    return Layer(features)


def _feature(member: Any, place: str, to_degrees: Transformer | None) -> Feature:
    if not isinstance(member, dict) or member.keys().isdisjoint({"type", "geometry"}):
        raise InputError("is not GeoJSON", remedy="Export a FeatureCollection of polygons.")
    shape = member.get("geometry", None if member.get("type") == "Feature" else member)
    geometry = Geometry(_converter(shape, _converter(member, to_degrees)))
    geometry.add(shape)
    properties = member.get("properties")
    identity = {"id": member["id"]} if "id" in member else {}
    return Feature(place, identity | (properties if isinstance(properties, dict) else {}), geometry)


def _converter(member: Any, inherited: Transformer | None) -> Transformer | None:
    """GeoJSON before RFC 7946 could name a coordinate system on any object."""
    match member:
        case {"crs": {"properties": {"name": str(name)}}} | {"crs": str(name)}:
            return converter(name)
        case {"crs": {"properties": {"code": int() | str() as code}}}:
            return converter(f"EPSG:{code}")
    return inherited
