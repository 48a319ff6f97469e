"""What the gateway remembers of each station: where it is, when it spoke, and its last picks.

Nothing here depends on a common "now", so a station with a wild clock harms only itself.
"""

from dataclasses import dataclass, field
from typing import TypeVar

from foreshock.quakes.earth import Floats, unit_vectors
from foreshock.quakes.model import Pick, Shaking
from foreshock.quakes.surge import SHARE

MEMORY_S = 300.0  # how long after its origin an earthquake can still gain picks
_MAX_PICKS = 32  # a station
_MAX_RISES = 12  # reports kept of a pick, beside its last
_SILENCE_S = 30.0  # three missed heartbeats

_Value = TypeVar("_Value")


@dataclass(eq=False)
class Site:
    id: str
    position: tuple[float, float]
    vector: Floats
    first_heard: float
    last_heard: float
    picks: dict[int, Pick] = field(default_factory=dict)  # by millisecond, as they came

    def is_listening(self, time: float) -> bool:
        return self.first_heard - _SILENCE_S <= time <= self.last_heard + _SILENCE_S

    def picks_between(self, start: float, end: float) -> list[Pick]:
        return [pick for pick in self.picks.values() if start <= pick.time < end]


class Network:
    def __init__(self) -> None:
        self.sites: dict[str, Site] = {}
        self._peaks: dict[str, dict[int, list[Shaking]]] = {}  # a report may overtake its pick

    def hear(self, station: str, lat: float, lon: float, time: float) -> Site:
        site = self.sites.get(station)
        if site is None:
            site = self.sites[station] = Site(
                station, (lat, lon), unit_vectors(lat, lon), time, time
            )
        if site.position != (lat, lon):
            site.position, site.vector = (lat, lon), unit_vectors(lat, lon)
        site.first_heard, site.last_heard = min(site.first_heard, time), max(site.last_heard, time)
        return site

    def add_pick(self, pick: Pick) -> bool:
        """False if the pick is known already, as when a broker delivers it twice."""
        site = self.hear(pick.station, pick.lat, pick.lon, pick.time)
        if _key(pick.time) in site.picks:
            return False
        _remember(site.picks, _key(pick.time), pick)
        return True

    def add_shaking(self, report: Shaking) -> None:
        key = _key(report.pick_time)
        peaks = self._peaks.setdefault(report.station, {})
        *earlier, last = sorted([*peaks.get(key, ()), report], key=lambda each: each.duration_s)
        rises = {each.pga: each for each in reversed(earlier) if each.pga >= SHARE * last.pga}
        kept = sorted(rises.values(), key=lambda each: each.duration_s)[:_MAX_RISES]
        _remember(peaks, key, [*kept, last])

    def pick_of(self, report: Shaking) -> Pick | None:
        site = self.sites.get(report.station)
        return site.picks.get(_key(report.pick_time)) if site else None

    def reports(self, pick: Pick) -> list[Shaking]:
        """Those in which the peak rose to near its height, then the last."""
        return self._peaks.get(pick.station, {}).get(_key(pick.time), [])

    def shaking(self, pick: Pick) -> Shaking | None:
        reports = self.reports(pick)
        return reports[-1] if reports else None

    def pga(self, pick: Pick) -> float:
        report = self.shaking(pick)
        return report.pga if report else 0.0

    def picks_between(self, start: float, end: float) -> list[Pick]:
        return [pick for site in self.sites.values() for pick in site.picks_between(start, end)]

    def listening(self, time: float) -> list[Site]:
        return [site for _, site in sorted(self.sites.items()) if site.is_listening(time)]


def _key(time: float) -> int:
    return round(time * 1000)


def _remember(recent: dict[int, _Value], key: int, value: _Value) -> None:
    recent[key] = value
    if len(recent) > _MAX_PICKS:
        del recent[next(iter(recent))]
