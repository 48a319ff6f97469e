"""Earthquakes in an HTML page, by a template of one row."""

from foreshock.flow.blocks.template import Template
from foreshock.quakes.feeds.records import Batch, Fields, gather, number, text
from foreshock_codegen.errors import InputError
from foreshock_codegen.files.text import FilePath
from foreshock_codegen.files.time_column import time_parser
from foreshock_codegen.files.wording import listed

_REQUIRED = ("time", "lat", "lon")
_OPTIONAL = ("id", "date", "depth_km", "mag", "mag2", "mag_type", "kind", "place")


class PageTemplate:
    def __init__(self, source: str, utc_offset_hours: float = 0.0) -> None:
        self._template = Template(source, html=True)
        self._offset_s = utc_offset_hours * 3600
        names = set(self._template.names)
        if not set(_REQUIRED) <= names <= {*_REQUIRED, *_OPTIONAL}:
            raise InputError(
                f"the template needs the holes {listed(_REQUIRED, 'and')}",
                remedy=f"It may also have {', '.join(_OPTIONAL)}. Write {{}} for any other cell.",
            )

    def read(self, page: str, file: FilePath | None) -> Batch:
        rows = enumerate(self._template.matches(page), 1)
        batch = gather(((f"row {n}", row) for n, row in rows), self._fields, file)
        if not batch.events:
            why = f" ({batch.skipped[0].problem})" if batch.skipped else ""
            remedy = "Compare the template with the page: its layout may have changed."
            raise InputError(f"no row fits the template{why}", file=file, remedy=remedy)
        return batch

    def _fields(self, row: tuple[str, ...]) -> Fields:
        cells = self._template.record(row)
        time = cells["time"]
        if isinstance(time, str):
            written = f"{text(cells.get('date'))} {time}".strip()
            time = time_parser([written])(written)
        # Such as Ms and mb side by side: mb saturates, and a small shock has no Ms.
        given = (number(cells.get(name), name) for name in ("mag", "mag2"))
        mag = max((each for each in given if each is not None), default=None)
        return {**cells, "time": time - self._offset_s, "mag": mag}
