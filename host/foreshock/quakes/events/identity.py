"""Which reports tell of the same earthquake."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from foreshock.quakes.earth import distance_km
from foreshock.quakes.model import Event

_LONGEST_S = 60.0
_KEPT_WITHIN = 2.0  # Reports that are together part only at this many tolerances.
REACH_S = _LONGEST_S * _KEPT_WITHIN

# Magnitude, seconds, km. A small shock is known only to local networks, which agree closely.
_SMALL, _LARGE = (2.5, 8.0, 60.0), (4.5, 16.0, 120.0)
_P_SPEED_KM_S = 6.0
_PER_MAGNITUDE, _MOST_FOR_MAGNITUDE = 0.25, 0.6  # First magnitudes can be wildly wrong.
_SAME_NETWORK = 0.08  # Tolerances between two ids of one network.


@dataclass(frozen=True, slots=True)
class Listing:
    """The latest that one source has said under one id."""

    report: Event
    serial: int  # in order of first arrival
    label: str  # the id of the event, whenever this is its oldest listing
    event: str | None  # the event that it is part of
    heard: int  # in order of last change
    apart: frozenset[str]  # ids that the source has listed beside it

    @property
    def names(self) -> set[str]:
        return {self.report.id, *self.report.aliases}


def share_a_name(one: Listing, other: Listing) -> bool:
    """Two catalogues may use one number for unrelated earthquakes."""
    if one.names.isdisjoint(other.names):
        return False
    a, b = one.report, other.report
    return a.source == b.source or abs(a.time - b.time) <= REACH_S


def group(listings: Sequence[Listing]) -> list[list[Listing]]:
    """One list per earthquake, oldest first. The closest pairs join first, unless some clash."""
    groups = {each.serial: [each] for each in listings}
    for _, one, other in sorted(_links(listings), key=lambda link: link[0]):
        ours, theirs = groups[one.serial], groups[other.serial]
        if ours is not theirs and _may_join(one, other, ours, theirs):
            ours += theirs
            groups.update((each.serial, ours) for each in theirs)
    distinct = {id(members): members for members in groups.values()}
    return [sorted(members, key=lambda each: each.serial) for members in distinct.values()]


def _links(listings: Sequence[Listing]) -> Iterator[tuple[float, Listing, Listing]]:
    for one, other in combinations(listings, 2):
        if share_a_name(one, other):
            yield -1.0, one, other
        elif one.report.retracted or other.report.retracted:
            if _together(one, other):  # It stays, so that the event keeps its id.
                yield math.inf, one, other
        elif (mismatch := _mismatch(one, other)) is not None:
            yield mismatch, one, other


def _together(one: Listing, other: Listing) -> bool:
    return one.event is not None and one.event == other.event


def _may_join(one: Listing, other: Listing, ours: list[Listing], theirs: list[Listing]) -> bool:
    if share_a_name(one, other):
        return True
    if one.report.retracted or other.report.retracted:
        # A deleted listing must not hold together what has drifted apart.
        return not (_has_live(ours) and _has_live(theirs))
    return not any(_are_two_shocks(a, b) for a, b in product(ours, theirs))


def _are_two_shocks(one: Listing, other: Listing) -> bool:
    """By the word of one source."""
    a, b = one.report, other.report
    if a.retracted or b.retracted or a.source != b.source:
        return False
    return _mismatch(one, other) is None


def _has_live(listings: list[Listing]) -> bool:
    return any(not each.report.retracted for each in listings)


def _mismatch(one: Listing, other: Listing) -> float | None:
    """Lower for likelier pairs; None if they can't be one earthquake."""
    a, b = one.report, other.report
    if abs(a.time - b.time) > REACH_S:
        return None
    limit = 1.0
    if a.source == b.source:
        if a.id in other.apart or b.id in one.apart:
            return None
        # A feed without aliases shows a change of id only as a new event in the old one's place.
        if _network(a.id) == _network(b.id):
            limit = _SAME_NETWORK
    offset = _offset(a, b, widened=a.source != b.source)
    mismatch = offset + min(_PER_MAGNITUDE * _magnitude_gap(a, b), _MOST_FOR_MAGNITUDE)
    if mismatch <= limit or (_together(one, other) and offset <= limit * _KEPT_WITHIN):
        return mismatch
    return None


def _network(name: str) -> str:
    """The USGS begins an id with the two letters of the network that located it."""
    return name[:2] if re.fullmatch(r"[a-z]{2}[a-z]*\d\w*", name) else ""


def _offset(a: Event, b: Event, *, widened: bool) -> float:
    """The distance in time and space, in tolerances."""
    mag = max((each.mag for each in (a, b) if each.mag is not None), default=_LARGE[0])
    share = min(max((mag - _SMALL[0]) / (_LARGE[0] - _SMALL[0]), 0.0), 1.0)
    _, seconds, km = (low + share * (high - low) for low, high in zip(_SMALL, _LARGE, strict=True))
    doubt_km = widened * math.hypot(a.uncertainty_km or 0.0, b.uncertainty_km or 0.0)
    return math.hypot(
        (a.time - b.time) / min(seconds + 1.5 * doubt_km / _P_SPEED_KM_S, _LONGEST_S),
        distance_km(a.lat, a.lon, b.lat, b.lon) / (km + 1.5 * doubt_km),
    )


def _magnitude_gap(a: Event, b: Event) -> float:
    if a.mag is None or b.mag is None:
        return 0.0
    return max(a.mag - (b.mag_upper or b.mag), b.mag - (a.mag_upper or a.mag), 0.0)
