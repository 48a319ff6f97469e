"""Why an item ranks where it does."""

from collections.abc import Mapping
from dataclasses import dataclass

from foreshock.archive import factors
from foreshock.archive.items import Item, Key
from foreshock.archive.ranking import RankedItem, Ranking, Reason, reasons_for
from foreshock.clock import brief_time

_DAY_S = 86_400


@dataclass(frozen=True)
class Factor:
    name: str
    value: float
    because: str


@dataclass(frozen=True)
class Explanation:
    id: str
    collection: str
    score: float
    place: int | None  # from 1; None if it is not among the ranking's items
    cause: str | None  # the one that counts
    factors: tuple[Factor, ...]  # their product is that cause's score
    other_causes: dict[str, float]  # the scores that they would give
    requests: float
    demand: float  # the share of the way from the cause's score to 1 that requests add


def explain(item: Item, ranking: Ranking, demand: Mapping[Key, float] | None = None) -> Explanation:
    reasons = reasons_for(item, ranking.causes, ranking.time)
    best = reasons[0] if reasons else None
    place = next((n for n, each in enumerate(ranking.items, 1) if each.key == item.key), None)
    requests = ranking.items[place - 1].requests if place else (demand or {}).get(item.key, 0.0)
    return Explanation(
        id=item.id,
        collection=item.collection,
        score=RankedItem(item, best, requests).score,
        place=place,
        cause=best.cause_id if best else None,
        factors=_factors(item, best, ranking) if best else (),
        other_causes={reason.cause_id: reason.score for reason in reasons[1:]},
        requests=requests,
        demand=factors.demand(requests),
    )


def _factors(item: Item, reason: Reason, ranking: Ranking) -> tuple[Factor, ...]:
    origin = next(cause.time for cause in ranking.causes if cause.id == reason.cause_id)
    impact = "the hazard's severity, and how far the footprint and its area overlap"
    if reason.intensity is not None:
        where = f"{reason.distance_km:.0f} km from the epicentre"
        impact = f"predicted intensity up to {reason.intensity:.1f}, {where}"
    cloud = "radar" if item.is_radar else _known(item.cloud_percent, "% cover")
    return (
        Factor("impact", reason.impact, impact),
        Factor("timing", reason.timing, _taken(item, origin)),
        Factor("cloud", reason.cloud, cloud),
        Factor("resolution", reason.resolution, _known(item.resolution_m, " m")),
        Factor("recency", reason.recency, f"{_span(ranking.time - origin)} since the cause"),
    )


def _known(value: float | None, unit: str) -> str:
    return "unknown" if value is None else f"{value:g}{unit}"


def _taken(item: Item, origin: float) -> str:
    if item.start is None or item.end is None:
        return "undated"
    if item.start >= origin:
        return f"taken {_span(item.start - origin)} after, at {brief_time(item.start)}"
    if item.end <= origin:
        return f"taken {_span(origin - item.end)} before, at {brief_time(item.end)}"
    return "taken partly before and partly after"


def _span(seconds: float) -> str:
    seconds = max(seconds, 0)
    return f"{seconds / 3600:.1f} h" if seconds < 2 * _DAY_S else f"{seconds / _DAY_S:.0f} days"
