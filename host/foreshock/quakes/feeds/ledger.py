"""What one feed has reported, so that only news goes on and a disappearance is noticed."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from foreshock.quakes.earth import distance_km
from foreshock.quakes.feeds.records import MADE_UP_ID
from foreshock.quakes.model import Event

# A service may lag behind its WebSocket, or answer from an empty cache for a moment.
_DENIALS_TO_DELETE = 3
_SAME_ROW_S = 16.0
_SAME_ROW_KM = 150.0


@dataclass
class Ledger:
    addresses: str = ""  # What the rest was learned from.
    swept: float | None = None  # The FDSN service has been read up to this time.
    reported: dict[str, Event] = field(default_factory=dict)
    on_page: list[str] = field(default_factory=list)
    missing: dict[str, int] = field(default_factory=dict)  # To ask about; how often it was denied.
    unlisted: list[str] = field(default_factory=list)  # They exist, but no listing will show them.
    news: list[Event] = field(default_factory=list)  # Yet to be emitted.

    def note(self, events: Iterable[Event], min_mag: float) -> None:
        """A small shock is news only if it was once thought larger."""
        for event in events:
            former = [name for name in (event.id, *event.aliases) if name in self.reported]
            for name in former:
                self.missing.pop(name, None)
            known = self.reported.get(event.id)
            if known and (known == event or (known.retracted and event.retracted)):
                continue
            if former or (not event.retracted and (event.mag is None or event.mag >= min_mag)):
                self._report(event, former)

    def note_page(self, events: Collection[Event], min_mag: float) -> list[str]:
        """Returns the ids that have left the page."""
        names = {name for event in events for name in (event.id, *event.aliases)}
        gone = [name for name in self.on_page if name not in names and self._is_live(name)]
        self.note([self._with_former_row(event, gone) for event in events], min_mag)
        self.on_page = [event.id for event in events if event.id in self.reported]
        return gone

    def doubt(self, names: Iterable[str]) -> None:
        for name in names:
            if self._is_live(name) and name not in self.unlisted:
                self.missing.setdefault(name, 0)

    def not_among(self, events: Iterable[Event], start: float) -> list[str]:
        """The ids that a full listing from `start` on should have had."""
        names = {name for event in events for name in (event.id, *event.aliases)}
        return [n for n, event in self.reported.items() if event.time > start and n not in names]

    def confirm(self, name: str) -> None:
        self.missing.pop(name, None)
        if name in self.reported and name not in self.unlisted:
            self.unlisted.append(name)

    def deny(self, name: str, *, surely: bool) -> None:
        if name in self.missing:
            self.missing[name] += 1
            if surely or self.missing[name] >= _DENIALS_TO_DELETE:
                event = self.reported[name]
                self._report(Event.deletion(name, event.source, aliases=event.aliases), [name])

    def forget(self, before: float) -> None:
        kept = {*self.on_page, *self.missing}
        self.reported = {n: e for n, e in self.reported.items() if e.time >= before or n in kept}
        self.unlisted = [name for name in self.unlisted if name in self.reported]

    def _report(self, event: Event, former: list[str]) -> None:
        self.news.append(event)
        if not event.located:
            event = replace(self.reported[former[0]], id=event.id, retracted=True)
        for name in former:
            del self.reported[name]
            self.missing.pop(name, None)
        self.unlisted = [name for name in self.unlisted if name not in former]
        self.reported[event.id] = event

    def _is_live(self, name: str) -> bool:
        return name in self.reported and not self.reported[name].retracted

    def _with_former_row(self, event: Event, gone: list[str]) -> Event:
        """A table without ids shows a revision as one row gone and a similar one come."""
        if not event.id.startswith(MADE_UP_ID):
            return event
        if known := self.reported.get(event.id):
            return replace(event, aliases=known.aliases)
        rows = sorted(
            (self.reported[name] for name in gone), key=lambda r: abs(r.time - event.time)
        )
        for row in rows:
            apart_km = distance_km(row.lat, row.lon, event.lat, event.lon)
            if abs(row.time - event.time) <= _SAME_ROW_S and apart_km <= _SAME_ROW_KM:
                gone.remove(row.id)
                return replace(event, aliases=(*row.aliases, row.id))
        return event
