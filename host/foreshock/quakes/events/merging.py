"""Takes reports into the tables, and revises the events that they touch."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

from foreshock.quakes.events.identity import REACH_S, Listing, group
from foreshock.quakes.events.preference import combine, is_stale
from foreshock.quakes.events.tables import Tables
from foreshock.quakes.model import FLEET, Event


class _Poll:
    """Reports that came together. What a source lists side by side, it holds to be distinct."""

    def __init__(self, reports: Sequence[Event]) -> None:
        self._live = sorted((each for each in reports if not each.retracted), key=lambda e: e.time)
        self._times = [each.time for each in self._live]

    def beside(self, report: Event) -> set[str]:
        if report.retracted:
            return set()
        first = bisect_left(self._times, report.time - REACH_S)
        near = self._live[first : bisect_right(self._times, report.time + REACH_S)]
        return {each.id for each in near if each.source == report.source} - {report.id}


@dataclass(frozen=True)
class Merging:
    tables: Tables
    order: Sequence[str]
    now: float

    def take(self, reports: Sequence[Event]) -> None:
        reports = [self._under_known_source(report) for report in reports]
        poll = _Poll(reports)
        changed = [self._note(report, poll.beside(report)) for report in reports]
        for listing in filter(None, changed):
            self._regroup(self.tables.around(listing))

    def _under_known_source(self, report: Event) -> Event:
        """A catalogue's name varies with the format and the contributor, but its ids don't."""
        known = [each.report for each in self.tables.named(report.id)]
        known = [each for each in known if each.id == report.id and each.source != FLEET]
        if report.source == FLEET or any(each.source == report.source for each in known):
            return report
        for each in known:
            # Two catalogues may use one number for unrelated earthquakes.
            is_near = abs(each.time - report.time) <= REACH_S
            if is_near or not (report.located or report.id.isdigit()):
                return replace(report, source=each.source)
        return report

    def _note(self, report: Event, beside: set[str]) -> Listing | None:
        """The report's listing, if this changes it."""
        known = self.tables.listings("source = ? AND id = ?", report.source, report.id)
        old = known[0] if known else self.tables.new_listing(report)
        if is_stale(report, old.report):
            return None
        # Not every format has aliases, so one is forgotten only once it is listed by itself.
        aliases = {*report.aliases, *set(old.report.aliases) - beside} - {report.id}
        if not report.located:
            report = replace(old.report, retracted=True, updated=report.updated)
        report = replace(report, aliases=tuple(sorted(aliases)))
        new = replace(old, report=report, apart=old.apart | beside)
        if known and new == old:
            return None
        if not known or report != old.report:
            new = replace(new, heard=self.tables.next("heard"))
        self.tables.put_listing(new, self.now)
        return new

    def _regroup(self, listings: list[Listing]) -> None:
        groups = group(listings)
        for members in groups:
            self.tables.move(members, members[0].label)
            if event := combine(members, self.order):
                self._revise(event)
            else:
                self._retract(members[0].label, None)
        # After the survivors, so that nothing downstream lapses in between.
        for oldest, *others in groups:
            for each in others:
                if each.event == each.label:
                    self._retract(each.label, merged_into=oldest.label)

    def _retract(self, name: str, merged_into: str | None) -> None:
        last = self.tables.event(name)
        if last and not last.retracted:
            self._revise(replace(last, retracted=True, merged_into=merged_into, updated=None))

    def _revise(self, event: Event) -> None:
        last = self.tables.event(event.id)
        if last and replace(event, revision=last.revision, updated=last.updated) == last:
            return
        revision = last.revision + 1 if last else 1
        updated = self.now if event.updated is None else event.updated
        self.tables.put_event(replace(event, revision=revision, updated=updated), self.now)
