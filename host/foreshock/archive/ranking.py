"""Which scenes people will ask for after an earthquake. A score is a product of named factors."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from foreshock.archive.catalogue import Catalogue
from foreshock.archive.footprint import from_bbox
from foreshock.archive.items import Item
from foreshock.quakes.earth import RADIUS_KM, Floats, distances_km, unit_vectors
from foreshock.quakes.model import Event
from foreshock.quakes.shaking import predicted_intensity, shaken_radius_km

_DAY_S = 86_400.0
_HARMLESS_INTENSITY = 4.5  # damage begins at V
_WORST_INTENSITY = 10.0
_INTEREST_HALF_LIFE_S = 14 * _DAY_S
_MAX_MAG = 10.0


@dataclass(frozen=True, slots=True)
class Reason:
    """What one earthquake makes of one item. The factors lie in (0, 1]."""

    event_id: str
    distance_km: float  # from the epicentre to the footprint
    intensity: float  # the highest predicted on the footprint
    is_after: bool | None  # whether it shows the aftermath; None without a date
    shaking: float
    timing: float
    cloud: float
    resolution: float
    recency: float

    @property
    def score(self) -> float:
        return self.shaking * self.timing * self.cloud * self.resolution * self.recency

    def __str__(self) -> str:
        when = {True: "after the earthquake", False: "before the earthquake", None: "undated"}
        return (
            f"intensity {self.intensity:.1f} at {self.distance_km:.0f} km ({self.shaking:.2f}), "
            f"{when[self.is_after]} ({self.timing:.2f}), cloud ({self.cloud:.2f}), "
            f"resolution ({self.resolution:.2f}), recency ({self.recency:.2f})"
        )


@dataclass(frozen=True, slots=True)
class RankedItem:
    item: Item
    reason: Reason | None  # from the earthquake that gives the best score; None if none touches it

    @property
    def id(self) -> str:
        return self.item.id

    @property
    def footprint(self) -> BaseGeometry | None:
        return self.item.footprint

    @property
    def score(self) -> float:
        return self.reason.score if self.reason else 0.0


def rank(catalogue: Catalogue, events: Iterable[Event], now: float) -> list[RankedItem]:
    """Every item, best first. Only an event's last revision counts, and not if it is retracted."""
    latest = {event.id: event for event in sorted(events, key=lambda event: event.revision)}
    best: dict[int, Reason] = {}
    for event in latest.values():
        for index, reason in _reasons(catalogue, event, now):
            if index not in best or reason.score > best[index].score:
                best[index] = reason
    ranked = [RankedItem(item, best.get(index)) for index, item in enumerate(catalogue.items)]
    return sorted(ranked, key=lambda each: (-each.score, each.id))


def _reasons(catalogue: Catalogue, event: Event, now: float) -> Iterator[tuple[int, Reason]]:
    if event.retracted or event.mag is None:
        return
    mag = min(event.mag, _MAX_MAG)
    indices = catalogue.touching(_box_round(event, shaken_radius_km(mag, _HARMLESS_INTENSITY)))
    if not len(indices):
        return
    distances = _nearest_and_middle_km(event, [catalogue.items[i].footprint for i in indices])
    intensities = predicted_intensity(mag, event.depth_km, distances)
    severity = (intensities - _HARMLESS_INTENSITY) / (_WORST_INTENSITY - _HARMLESS_INTENSITY)
    shaking = (severity.clip(0, 1) ** 2).mean(axis=0)
    # The floor keeps the order among items, however old the earthquake.
    recency = 0.5 ** min(max(now - event.time, 0.0) / _INTEREST_HALF_LIFE_S, 500.0)
    for at in np.flatnonzero(shaking):
        item = catalogue.items[indices[at]]
        is_after, timing = _timing(item, event.time)
        reason = Reason(
            event_id=event.id,
            distance_km=float(distances[0, at]),
            intensity=float(intensities[0, at]),
            is_after=is_after,
            shaking=float(shaking[at]),
            timing=timing,
            cloud=_clearness(item),
            resolution=_sharpness(item),
            recency=recency,
        )
        yield int(indices[at]), reason


def _box_round(event: Event, radius_km: float) -> BaseGeometry:
    angle = radius_km / RADIUS_KM
    south, north = event.lat - math.degrees(angle), event.lat + math.degrees(angle)
    if south <= -90 or north >= 90:
        return from_bbox([-180, max(south, -90), 180, min(north, 90)])
    half = math.degrees(math.asin(math.sin(angle) / math.cos(math.radians(event.lat))))
    lon = math.remainder(event.lon, 360)
    return from_bbox([lon - half, south, lon + half, north])


def _nearest_and_middle_km(event: Event, footprints: Sequence[BaseGeometry | None]) -> Floats:
    """[2, n] distances from the epicentre to each footprint's nearest point, and to its middle."""
    epicentre = unit_vectors(event.lat, event.lon)

    def distances(points: Floats) -> Floats:
        return distances_km(unit_vectors(points[:, 1], points[:, 0]), epicentre)

    # The nearest point is sought on a map that is true to scale at the epicentre.
    shapes = np.array(footprints, object)
    scale = np.array([max(math.cos(math.radians(event.lat)), 1e-3), 1.0])
    scaled = shapely.transform(shapes, lambda points: points * scale)
    candidates = [distances(shapely.get_coordinates(shapely.point_on_surface(shapes)))]
    for shift in (-360, 0, 360):
        point = shapely.Point(scale * (math.remainder(event.lon, 360) + shift, event.lat))
        lines = shapely.shortest_line(scaled, point)
        candidates.append(distances(shapely.get_coordinates(lines)[::2] / scale))
    return np.stack([np.min(candidates, axis=0), candidates[0]])


def _timing(item: Item, origin: float) -> tuple[bool | None, float]:
    """The first scenes after show the damage; the last before are what they are compared with."""
    if item.start is None or item.end is None:
        return None, 0.2
    if item.start >= origin:
        return True, 0.4 + 0.6 * 0.5 ** ((item.start - origin) / (30 * _DAY_S))
    if item.end > origin:  # a composite of before and after
        return True, 0.4
    return False, 0.2 + 0.4 * 0.5 ** ((origin - item.end) / (180 * _DAY_S))


def _clearness(item: Item) -> float:
    if item.is_radar:
        return 1.0
    return 0.7 if item.cloud_percent is None else 1 - 0.95 * item.cloud_percent / 100


def _sharpness(item: Item) -> float:
    """1 where single buildings show, a half at 50 m."""
    if item.resolution_m is None:
        return 0.5
    return 1 / (1 + 0.5 * math.log10(max(item.resolution_m / 0.5, 1.0)))
