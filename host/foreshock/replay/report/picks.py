"""Each pick, with the zones that its node named and what the gateway made of it."""

from dataclasses import dataclass

from foreshock.quakes.model import Phase
from foreshock.replay.outcome import Outcome


@dataclass(frozen=True)
class PickRow:
    station: str
    time: float
    ratio: float
    zones: tuple[str, ...]
    event: int | None
    """The earthquake's number in order of time, from 1."""
    phase: Phase | None
    residual: float | None


def pick_rows(outcome: Outcome) -> list[PickRow]:
    labels = dict(enumerate(outcome.firmware.generated.router.labels))
    explained = {
        (arrival.station, round(arrival.time * 1000)): (number, arrival.phase, arrival.residual)
        for number, event in enumerate(outcome.journal.events, 1)
        for arrival in event.arrivals
    }
    rows = [
        PickRow(
            station,
            pick.time_ms / 1000,
            pick.ratio_q8 / 256,
            tuple(labels.get(zone, "?") for zone in pick.zones),
            *explained.get((station, pick.time_ms), (None, None, None)),
        )
        for station, pick in outcome.journal.picks
    ]
    return sorted(rows, key=lambda row: (row.time, row.station))
