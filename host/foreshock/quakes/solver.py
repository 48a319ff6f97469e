"""From picks to a solution: match and locate in turn until the two agree."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from foreshock.quakes.earth import distances_km
from foreshock.quakes.locate import Location, locate
from foreshock.quakes.matching import Match, best_match, search
from foreshock.quakes.model import Pick
from foreshock.quakes.network import MEMORY_S, Network
from foreshock.quakes.solution import Solution
from foreshock.quakes.surge import Surge, find_surge
from foreshock.quakes.travel import Crust, Ray

_MAX_ROUNDS = 4
_MAX_LOCATED = 40  # later arrivals are far away and add little but cost
_MAX_SILENT = 16
_VAGUE_KM = 10.0  # surges are too rough to improve on a location better than this
_MAX_SURGES = 8
_MIN_GAIN = 2.0  # log-odds for each of the stations required


@dataclass(frozen=True)
class Solver:
    network: Network
    crust: Crust
    min_stations: int
    max_distance_km: float

    def discover(
        self, anchor: Pick, seeds: Collection[Pick], picks: Collection[Pick]
    ) -> Solution | None:
        """An earthquake that `anchor` and other `seeds` suggest, with the `picks` it explains."""
        match = search(anchor, seeds, self.network, self.crust, self.max_distance_km)
        return self.refine(self._locate(match, picks), picks) if self._suffices(match) else None

    def refine(self, location: Location, picks: Collection[Pick]) -> Solution | None:
        for _ in range(_MAX_ROUNDS):
            match = self._match(location, picks)
            if not self._suffices(match):
                return None
            previous, location = location, self._locate(match, picks)
            if location is previous:  # the cache knew these arrivals
                break
        return Solution(match, location, self.network, self.crust)

    def rebuild(self, match: Match) -> Solution:
        picks = self.network.picks_between(match.start, match.start + MEMORY_S)
        return Solution(match, self._locate(match, picks), self.network, self.crust)

    def has_new_surges(self, solution: Solution, picks: Collection[Pick]) -> bool:
        known = solution.location.surges
        return known is not None and known != self._surges(solution.match, picks)

    def score(self, solution: Solution) -> float:
        """The solution's score by what is known of the stations now."""
        return self._match(solution.location, solution.picks).score

    def _match(self, location: Location, picks: Collection[Pick]) -> Match:
        picking = {pick.station for pick in picks}
        sites = [
            site
            for name, site in sorted(self.network.sites.items())
            if name in picking or site.is_listening(location.time)
        ]
        return best_match(location.trials, sites, picks, self.crust)

    def _suffices(self, match: Match) -> bool:
        """With S waves among them, a few picks fit almost anything, so two more are asked for."""
        p_count = sum(ray is not Ray.S for _, ray in match.arrivals)
        return (
            len(match.onsets) >= self.min_stations
            and (p_count >= self.min_stations or len(match.arrivals) >= self.min_stations + 2)
            and match.score >= _MIN_GAIN * self.min_stations
        )

    def _locate(self, match: Match, picks: Collection[Pick]) -> Location:
        arrivals = match.arrivals[:_MAX_LOCATED]
        first, last = arrivals[0][0], arrivals[-1][0]
        centre = self.network.sites[first.station].vector
        silent = [
            site
            for site in self.network.listening(first.time)
            if not site.picks_between(first.time - 10, last.time + 1)
        ]
        apart = distances_km(centre, np.reshape([site.vector for site in silent], (-1, 3)))
        nearest = np.argsort(apart, kind="stable")[:_MAX_SILENT]
        positions = tuple(silent[index].position for index in nearest)
        location = locate(arrivals, positions, self.crust, self.max_distance_km)
        if location.uncertainty_km < _VAGUE_KM:
            return location
        surges = self._surges(match, picks)
        return locate(arrivals, positions, self.crust, self.max_distance_km, surges)

    def _surges(self, match: Match, picks: Collection[Pick]) -> tuple[Surge, ...]:
        """At the first stations with a P wave and no S pick, which would say the same better."""
        with_s = {pick.station for pick, ray in match.arrivals if ray is Ray.S}
        lag_s = self.crust.lag_s(self.max_distance_km)
        surges = []
        for index, (onset, _) in enumerate(match.arrivals[:_MAX_SURGES]):
            if onset.station not in with_s:
                site = self.network.sites[onset.station]
                own = [p for p in site.picks_between(onset.time, onset.time + lag_s) if p in picks]
                reports = [report for pick in own for report in self.network.reports(pick)]
                surges.append(find_surge(index, onset.time, reports))
        return tuple(filter(None, surges))
