"""What every map format is read into, and the model that follows from it."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from foreshock_codegen.errors import InputError
from foreshock_codegen.files.wording import listed, show
from foreshock_codegen.zones.model import Many, Result, Within
from foreshock_codegen.zones.readers.geometry import Geometry
from foreshock_codegen.zones.readers.places import located


@dataclass(frozen=True)
class Feature:
    place: str
    properties: Mapping[str, object]
    geometry: Geometry


@dataclass(frozen=True)
class Layer:
    features: Sequence[Feature]
    has_columns: bool = False
    """Whether properties are a table's columns, whose case means nothing."""


def model_of(layer: Layer, file: Path, label: str | None, buffer_m: float) -> Many:
    """Without a buffer, points count only in a file that has no polygon, and lines never."""
    only_points = not any(each.geometry.has_area for each in layer.features)
    model, thin = Many(), []
    for feature, name in zip(layer.features, _labels(layer, label), strict=True):
        place, geometry = f"{feature.place} ({show(name)})", feature.geometry
        with located(file, place):
            regions = geometry.areas(buffer_m)
            if buffer_m or only_points:
                regions += geometry.circles(buffer_m)
        for region in regions:
            model.branch(Within(region, Result(name)))
        if not regions or (
            not buffer_m and (geometry.lines or (geometry.points and not only_points))
        ):
            thin.append(place)
    advice = "A buffer (buffer_km in fleet.toml) gives points and lines an area."
    if not model.children:
        raise InputError("holds no polygon with an area", remedy=f"Export polygons. {advice}")
    if thin:
        message = f"left out what has no area in {len(thin)} of its features, first {thin[0]}"
        warnings.warn(f"{message}. {advice}", stacklevel=2)
    if only_points and not buffer_m:
        warnings.warn(f"has no polygons, so each zone is a single point. {advice}", stacklevel=2)
    return model


def _labels(layer: Layer, label: str | None) -> list[str]:
    known = list(dict.fromkeys(key for each in layer.features for key in each.properties))
    key = "name" if label is None else label
    if key not in known and (label is not None or layer.has_columns):
        key = next((each for each in known if each.casefold() == key.casefold()), key)
    if label is not None and key not in known and layer.features:
        remedy = f"Use {listed(map(show, known), 'or')}." if known else "Leave the label out."
        raise InputError(f"no feature has the property {show(label)}", remedy=remedy)
    if key not in known and (alike := [each for each in known if each.casefold() == key]):
        message = f"has no {show(key)}, so features are labelled by index"
        warnings.warn(f"{message}. For names, give {show(alike[0])} as the label", stacklevel=3)
    texts = [_text(each.properties.get(key)) for each in layer.features]
    pairs = zip(layer.features, texts, strict=True)
    if key in known and (bare := [feature.place for feature, text in pairs if not text]):
        message = f"{len(bare)} of its features have no {show(key)}, first {bare[0]}"
        warnings.warn(f"{message}; each is labelled by its index", stacklevel=3)
    return [text or str(index) for index, text in enumerate(texts)]


def _text(value: object) -> str:
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)
