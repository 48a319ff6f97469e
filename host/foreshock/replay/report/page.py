"""Fills in the report's template."""

import mimetypes
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from foreshock.archive.quicklooks.shelf import Look
from foreshock.drawing.page import write_page
from foreshock.drawing.style import as_data_url, house_style
from foreshock.quakes.earth import distance_km
from foreshock.quakes.model import Event, Station
from foreshock.quakes.record import Record
from foreshock.quakes.synthetic import Source
from foreshock.replay.outcome import Outcome
from foreshock.replay.report.maps import archive_map, network_map
from foreshock.replay.report.picks import pick_rows
from foreshock.replay.report.waveforms import waveform_figure
from foreshock.replay.summary import describe_source, summarise

_MOST_TRACES = 60
_SCENES_LISTED = 10


def write_report(
    file: Path, title: str, record: Record, outcome: Outcome, synthetic: Source | None = None
) -> None:
    """`synthetic` is the source of a record that was made up."""
    fleet, journal = outcome.fleet, outcome.journal
    largest = max(journal.events, key=lambda event: event.mag or 0, default=None)
    stations = _nearest_first(record.stations, largest)[:_MOST_TRACES]
    picks = pick_rows(outcome)
    ranking = journal.ranking
    raised = [item for item in ranking.items if item.score > 0] if ranking else []
    with house_style():
        figures = {
            "network": network_map(fleet, journal.events, synthetic),
            "waveforms": waveform_figure(record, stations, picks, outcome),
        }
        if ranking and raised:
            figures["archive"] = archive_map(fleet, ranking.events, ranking.items)
        images = {name: as_data_url(figure) for name, figure in figures.items()}
    write_page(
        file,
        "foreshock.replay.report",
        "report.html.j2",
        title=title,
        record=record,
        outcome=outcome,
        journal=journal,
        synthetic=synthetic and describe_source(synthetic),
        summary=summarise(outcome),
        largest=largest,
        traces=len(stations),
        picks=picks,
        scenes=raised[:_SCENES_LISTED],
        tiers={copy.key: copy.tier for copy in outcome.holdings.copies},
        looks=_one_of_each_kind(outcome.holdings.looks) if outcome.holdings.folder else [],
        images=images,
    )


def _one_of_each_kind(looks: Sequence[Look]) -> list[tuple[str, str]]:
    """Titles and data URLs."""
    firsts = {look.product.kind: look for look in reversed(looks)}
    return [(look.title, _embedded(look.file)) for _, look in sorted(firsts.items())]


def _embedded(file: Path) -> str:
    return f"data:{mimetypes.guess_type(file)[0]};base64,{b64encode(file.read_bytes()).decode()}"


def _nearest_first(stations: Sequence[Station], event: Event | None) -> list[Station]:
    if event is None:
        return list(stations)
    return sorted(stations, key=lambda each: distance_km(each.lat, each.lon, event.lat, event.lon))
