"""Every earthquake once, with its reports and its revisions, in one SQLite file."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from foreshock.database import Database
from foreshock.quakes.events.merging import Merging
from foreshock.quakes.events.preference import DEFAULT_ORDER
from foreshock.quakes.events.tables import SCHEMA, Tables, storable
from foreshock.quakes.model import Event

log = logging.getLogger(__name__)

STORE_FILE = "events.sqlite"


class EventStore:
    """A context manager that any thread may use. Without a file, it lasts until it is closed."""

    def __init__(self, file: Path | None = None) -> None:
        with ExitStack() as stack:
            file = file or Path(stack.enter_context(TemporaryDirectory())) / STORE_FILE
            self._database = stack.enter_context(Database(file, SCHEMA))
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    def add(
        self, reports: Iterable[Event], now: float, prefer: Sequence[str] = DEFAULT_ORDER
    ) -> list[Event]:
        """Takes one poll's reports, and returns the events that are new, revised or retracted."""
        usable = list(_usable(reports))
        with self._database.write() as db:
            tables = Tables(db)
            start = tables.last_change()
            Merging(tables, prefer, now).take(usable)
            return tables.events("change > ? ORDER BY change", start)

    def changes(self, after: int, since: float = -math.inf) -> tuple[list[Event], int]:
        """The events changed after a mark and since a time, and the mark to give next time."""
        with self._read() as tables:
            condition = "change > ? AND changed >= ? ORDER BY change"
            return tables.events(condition, after, since), tables.last_change()

    def get(self, name: str) -> Event | None:
        """By its id or any alias. The id of an event that joined another gives that other."""
        with self._read() as tables:
            listings = tables.listings("label = ?", name) or tables.named(name)
            return tables.event(listings[0].event) if listings else None

    def events(
        self,
        *,
        since: float = -math.inf,
        until: float = math.inf,
        min_mag: float | None = None,
        retracted: bool = False,
        limit: int | None = None,
    ) -> list[Event]:
        """Newest first, by origin time. With `retracted`, those are included."""
        condition = (
            "time BETWEEN ?1 AND ?2 AND (?3 IS NULL OR mag >= ?3) AND retracted <= ?4"
            " ORDER BY time DESC, id LIMIT coalesce(?5, -1)"
        )
        with self._read() as tables:
            return tables.events(condition, since, until, min_mag, retracted, limit)

    def revisions(self, event_id: str) -> list[Event]:
        """Oldest first."""
        with self._read() as tables:
            return tables.events("event = ? ORDER BY change", event_id, table="revisions")

    def reports(self, event_id: str) -> list[Event]:
        """What each source last said of it."""
        with self._read() as tables:
            return [each.report for each in tables.listings("event = ? ORDER BY serial", event_id)]

    def prune(self, before: float) -> int:
        """Forgets the events that happened and last changed before then, and counts them."""
        with self._database.write() as db:
            return Tables(db).prune(before)

    @contextmanager
    def _read(self) -> Iterator[Tables]:
        with self._database.read() as db:
            yield Tables(db)


def _usable(reports: Iterable[Event]) -> Iterator[Event]:
    for report in reports:
        try:
            yield storable(report)
        except ValueError as error:
            log.warning("left out the report %a: %s", report.id, error)
