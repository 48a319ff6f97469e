"""Which of an earthquake's reports to believe."""

from collections.abc import Sequence
from dataclasses import replace

from foreshock.quakes.events.identity import Listing, share_a_name
from foreshock.quakes.model import FLEET, Event

DEFAULT_ORDER = ("usgs", "emsc")


def is_stale(report: Event, known: Event) -> bool:
    """Whether `report` is older than what its source has already said under that id."""
    if report.updated is None or known.updated is None:
        return report.source == FLEET and report.revision < known.revision
    return (report.updated, report.retracted) < (known.updated, known.retracted)


def combine(listings: Sequence[Listing], order: Sequence[str]) -> Event | None:
    """The event that these listings make, or None if none of them stands."""
    standing = [each for each in listings if not _is_outdated(each, listings)]
    if not standing:
        return None
    # Sources keep their places whoever spoke last, so that the solution doesn't swing between them.
    sources = [*order, *(each.report.source for each in listings if each.report.source != FLEET)]
    sources.append(FLEET)
    standing.sort(key=lambda each: (sources.index(each.report.source), -each.heard))
    reports = [each.report for each in standing]
    sized = [each for each in reports if each.mag is not None] or reports
    size = next(filter(_is_moment_magnitude, sized), sized[0])
    label = listings[0].label
    return replace(
        reports[0],
        id=label,
        aliases=tuple(sorted({name for each in listings for name in each.names} - {label})),
        mag=size.mag,
        mag_upper=size.mag_upper,
        mag_type=size.mag_type,
        depth_km=next((each.depth_km for each in reports if each.depth_km is not None), None),
        place=next((each.place for each in reports if each.place), None),
        intensity=next((each.intensity for each in reports if each.intensity is not None), None),
    )


def _is_moment_magnitude(report: Event) -> bool:
    """The other scales saturate, and so would hide the largest earthquakes."""
    return report.source != FLEET and (report.mag_type or "").lower().startswith("mw")


def _is_outdated(listing: Listing, listings: Sequence[Listing]) -> bool:
    return listing.report.retracted or any(
        other is not listing and _replaces(other, listing) for other in listings
    )


def _replaces(new: Listing, old: Listing) -> bool:
    a, b = new.report, old.report
    if a.source != b.source or not share_a_name(new, old):
        return False
    if a.updated is not None and b.updated is not None and a.updated != b.updated:
        return a.updated > b.updated
    if a.retracted and a.updated is None and b.id not in new.names:
        return False  # An id that has been replaced merely left the feed.
    return new.heard > old.heard
