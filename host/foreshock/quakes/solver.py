"""From picks to a solution: match and locate in turn until the two agree."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from foreshock.quakes.earth import distances_km
from foreshock.quakes.locate import Location, locate
from foreshock.quakes.matching import Match, best_match, search
from foreshock.quakes.model import Pick
from foreshock.quakes.network import Network
from foreshock.quakes.solution import Solution
from foreshock.quakes.travel import Crust, Ray

_MAX_ROUNDS = 4
_MAX_LOCATED = 40  # later arrivals are far away and add little but cost
_MAX_SILENT = 16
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
        return self.refine(self._locate(match), picks) if self._suffices(match) else None

    def refine(self, location: Location, picks: Collection[Pick]) -> Solution | None:
        for _ in range(_MAX_ROUNDS):
            match = self._match(location, picks)
            if not self._suffices(match):
                return None
            previous, location = location, self._locate(match)
            if location is previous:  # the cache knew these arrivals
                break
        return Solution(match, location, self.network, self.crust)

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

    def _locate(self, match: Match) -> Location:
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
        return locate(arrivals, positions, self.crust, self.max_distance_km)
