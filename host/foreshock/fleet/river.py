"""A new fleet of river gauges: its fleet file, and a synthetic series to try it on."""

from datetime import UTC, datetime
from pathlib import Path

from foreshock.clock import brief_time
from foreshock.fleet.fleet import load_fleet
from foreshock.fleet.starter import RIVER_SERIES, write_new, write_starter
from foreshock.fleet.synthetic import synthetic_series
from foreshock_codegen.errors import InputError

_START = datetime(2024, 3, 1, tzinfo=UTC).timestamp()
_ROWS = 1200


def write_river(file: Path) -> Path:
    """Returns the series, which goes beside the file. Never replaces either."""
    series_file = file.with_name(RIVER_SERIES)
    if series_file.exists() and not file.exists():
        raise InputError("it exists already", file=series_file, remedy="Move it away.")
    write_starter(file, "river")
    series = synthetic_series(load_fleet(file), _START, _ROWS)
    rows = (
        [brief_time(time), *(f"{value:.3f}" for value in values)]
        for time, values in zip(series.times, series.values, strict=True)
    )
    write_new(
        series_file, "".join(",".join(row) + "\n" for row in [["time", *series.names], *rows])
    )
    return series_file
