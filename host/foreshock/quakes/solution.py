"""One earthquake as the associator sees it: its arrivals, and its wake at each station."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from foreshock.quakes.earth import distances_km
from foreshock.quakes.locate import Location
from foreshock.quakes.magnitude import Coverage, Peak
from foreshock.quakes.matching import Match
from foreshock.quakes.model import Arrival, Pick, Shaking
from foreshock.quakes.network import MEMORY_S, Network
from foreshock.quakes.peaks import effective_distance_km
from foreshock.quakes.travel import Crust, Ray, variance

_NOISE_PGA = 0.005  # m/s², the peaks of a quiet MEMS sensor
_GROWTH_S = 5.0  # for so long after P, a jump of any size may be the rupture growing
_DIRECT_JUMP = 30.0  # S over P is about 5; a pick this much stronger is another earthquake
_BURST_S = 3.0
_CODA_JUMP = 3.0
_S_RISE_S = 2.0  # from the S onset until its peak can be trusted


class Wake(Enum):
    """Where a pick lies among an earthquake's waves."""

    CLEAR = auto()  # before them, long after them, or far too strong for them
    DIRECT = auto()  # from P to just after S
    CODA = auto()


@dataclass(frozen=True)
class Passage:
    """When the waves pass one station."""

    distance_km: float
    times: tuple[float, ...]  # by ray
    opens: float  # the earliest that a P pick could be
    closes: float  # the latest that an S pick could be


class Solution:
    def __init__(self, match: Match, location: Location, network: Network, crust: Crust) -> None:
        self.match = match
        self.location = location
        self.picks = match.picks
        self.p_picks = {pick for pick, ray in match.arrivals if ray is not Ray.S}
        self._network = network
        self._crust = crust
        self._passages: dict[str, Passage] = {}

    @property
    def time(self) -> float:
        return self.location.time

    def passage(self, station: str) -> Passage:
        if station not in self._passages:
            distance = distances_km(self.location.vector, self._network.sites[station].vector)
            travel = self._crust.times(distance, self.location.depth_km)
            times, margins = self.time + travel, 3 * np.sqrt(variance(travel))
            opens, closes = (times - margins)[Ray.PN], (times + margins)[Ray.S]
            closes += self._crust.lag_s(self.location.uncertainty_km)
            self._passages[station] = Passage(float(distance), tuple(times.tolist()), opens, closes)
        return self._passages[station]

    @cached_property
    def reach_km(self) -> float:
        """Beyond it, this earthquake is taken to cause no picks."""
        return 50.0 + 2 * max(self.passage(pick.station).distance_km for pick in self.picks)

    def may_explain(self, pick: Pick) -> bool:
        """A quick test that spares a refit: could the pick be a P or an S wave of this?"""
        passage = self.passage(pick.station)
        margin_s = 2 * self.location.uncertainty_km / self._crust.s_km_s
        return passage.opens - margin_s <= pick.time < passage.closes + margin_s

    def wake(self, pick: Pick, mag: float | None) -> Wake:
        if pick in self.p_picks:
            return Wake.DIRECT
        passage = self.passage(pick.station)
        if passage.distance_km > self.reach_km:
            return Wake.CLEAR
        if not passage.opens <= pick.time < self.time + MEMORY_S:
            return Wake.CLEAR
        if self.is_outgrown_by(pick):
            return Wake.CLEAR
        if pick.time < passage.closes:
            return Wake.DIRECT
        level = self._pga_between(pick.station, passage.opens, passage.closes)
        pga = max(self._network.pga(pick), _NOISE_PGA)
        lapse = (pick.time - passage.closes) / _duration_s(mag, passage.distance_km)
        return Wake.CLEAR if pga > _CODA_JUMP * level / (1 + lapse) ** 2 else Wake.CODA

    def is_outgrown_by(self, pick: Pick) -> bool:
        """Whether the pick is part of a burst far too strong for this earthquake's S wave.

        A mainshock's P wave can arrive just when its foreshock's S wave is due, in several picks.
        """
        passage = self.passage(pick.station)
        if pick.time < passage.times[Ray.P] + _GROWTH_S or pick in self.p_picks:
            return False
        before = self._pga_between(pick.station, passage.opens, pick.time - _BURST_S)
        burst = self._pga_between(pick.station, pick.time, pick.time + _BURST_S)
        return burst > _DIRECT_JUMP * (before or _NOISE_PGA)

    def _pga_between(self, station: str, start: float, end: float) -> float:
        picks = self._network.sites[station].picks_between(start, end)
        return max(map(self._network.pga, picks), default=0.0)

    def is_shaking(self, pick: Pick, mag: float | None) -> bool:
        """Whether the pick falls within the strong motion."""
        passage = self.passage(pick.station)
        ends = passage.closes + _duration_s(mag, passage.distance_km)
        during = passage.distance_km <= self.reach_km and passage.opens <= pick.time < ends
        # A burst gets a while to become an earthquake of its own; failing that, it must count here.
        report = self._network.shaking(pick)
        is_fresh = report is None or report.duration_s < 2 * _BURST_S
        return during and not (is_fresh and self.is_outgrown_by(pick))

    def peak(self, station: str, reports: Iterable[Shaking]) -> Peak:
        passage = self.passage(station)
        pga, pgv, until = np.max([(r.pga, r.pgv, r.pick_time + r.duration_s) for r in reports], 0)
        past_s = until - passage.times[Ray.S]
        coverage = Coverage.PAST_S if past_s >= _S_RISE_S else Coverage.PART_OF_S
        distance = effective_distance_km(passage.distance_km, self.location.depth_km)
        return Peak(distance, pga, pgv, Coverage.P_ONLY if past_s < -0.5 else coverage)

    @cached_property
    def arrivals(self) -> tuple[Arrival, ...]:
        return tuple(
            Arrival(
                pick.station,
                pick.time,
                "S" if ray is Ray.S else "P",
                round(pick.time - self.passage(pick.station).times[ray], 3),
            )
            for pick, ray in self.match.arrivals
        )


def _duration_s(mag: float | None, distance_km: float) -> float:
    """Of strong motion: the rupture's (1 s at M5, 10 s at M7), drawn out along the path."""
    return float(1.0 + 10 ** (0.5 * ((mag or 0.0) - 5)) + 0.05 * distance_km)
