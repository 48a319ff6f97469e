"""Which picks a trial hypocentre explains, and how much better than chance.

A pick near a predicted arrival gains log-odds; a listening station without one loses some. The
score is the best running total from the epicentre outwards, since every earthquake fades somewhere.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from foreshock.quakes.earth import Floats, displaced, distances_km, rings
from foreshock.quakes.locate import MISS_PENALTY, Trials
from foreshock.quakes.model import Pick
from foreshock.quakes.network import MEMORY_S, Network, Site
from foreshock.quakes.travel import Crust, Ray, clock_variance, variance

# By ray: the width of residuals, in seconds, at which an arrival is as likely as a stray pick.
_LOG_CHANCE_WIDTH = np.log([15.0, 14.0, 7.0])
_USUAL_PICKS = 5  # a station with more within MEMORY_S is chattering, and believed less
_REPICK_S = 2.0  # a pick so soon after another is more likely a growing wave than a first one
_REPICK_PENALTY = 1.5
_NEIGHBOURS = 24  # stations that a search looks at
_SEARCHED = ((10.0, 40), (35.0, 16), (80.0, 12))  # depth in km, and spokes of its grid
_CELL_SHARE = 0.05  # of its distance from the centre, by which a node may miss the epicentre


@dataclass(frozen=True)
class Match:
    arrivals: tuple[tuple[Pick, Ray], ...]  # in order of time; at most a P and an S a station
    score: float

    @property
    def picks(self) -> set[Pick]:
        return {pick for pick, _ in self.arrivals}

    @property
    def start(self) -> float:
        return self.arrivals[0][0].time

    @property
    def onsets(self) -> list[Pick]:
        """Each station's first arrival."""
        return list({pick.station: pick for pick, _ in reversed(self.arrivals)}.values())


NO_MATCH = Match((), 0.0)


def search(
    anchor: Pick, picks: Collection[Pick], network: Network, crust: Crust, max_distance_km: float
) -> Match:
    """The best explanation of `anchor`, as a P or an S wave, by picks at the stations round it."""
    centre = network.sites[anchor.station].vector
    sites = network.listening(anchor.time)
    apart = distances_km(centre, np.array([site.vector for site in sites]))
    nearest = np.argsort(apart, kind="stable")[:_NEIGHBOURS]
    sites, apart = [sites[index] for index in nearest], apart[nearest]

    lag_s = crust.lag_s(max_distance_km)
    within = {site.id: km / crust.s_km_s + lag_s for site, km in zip(sites, apart, strict=True)}
    near = [pick for pick in picks if abs(pick.time - anchor.time) < within.get(pick.station, 0)]
    if len({pick.station for pick in near}) < 3:
        return NO_MATCH

    trials, reach = _trials_round(centre, anchor.time, crust, max_distance_km)
    slack_s = _CELL_SHARE * np.minimum.outer(reach, apart) / crust.p_km_s
    return best_match(trials, sites, near, crust, slack_s)


def _trials_round(
    centre: Floats, time: float, crust: Crust, max_distance_km: float
) -> tuple[Trials, Floats]:
    """Hypocentres whose P or S wave reaches `centre` at `time`, and their distances from it."""
    layers = [(depth, *rings(depth / 5, max_distance_km, spokes)) for depth, spokes in _SEARCHED]
    depths = np.concatenate([np.full(len(east), depth) for depth, east, _ in layers])
    east, north = np.hstack([layer[1:] for layer in layers])
    reach = np.hypot(east, north)
    origins = time - crust.times(reach, depths)[:, [Ray.P, Ray.S]].T.ravel()
    vectors = np.tile(displaced(centre, east, north), (2, 1))
    return Trials(vectors, np.tile(depths, 2), origins), np.tile(reach, 2)


def best_match(
    trials: Trials,
    sites: Sequence[Site],
    picks: Collection[Pick],
    crust: Crust,
    slack_s: Floats | float = 0.0,
) -> Match:
    """`slack_s`, by [trial, site], widens the residuals that a coarse trial is allowed."""
    column = {site.id: index for index, site in enumerate(sites)}
    ordered = sorted(
        (pick for pick in picks if pick.station in column),
        key=lambda pick: (column[pick.station], pick.time),
    )
    if not ordered:
        return NO_MATCH
    columns = np.array([column[pick.station] for pick in ordered])
    distances = distances_km(trials.vectors, np.array([site.vector for site in sites]))
    travel = crust.times(distances, trials.depths_km[:, None])
    spread = variance(travel) + np.square(slack_s)[..., None]

    elapsed = np.array([pick.time for pick in ordered]) - trials.times[:, None]
    spread = spread[:, columns] + clock_variance(ordered)[:, None]
    gains = _LOG_CHANCE_WIDTH - 0.5 * np.log(spread)
    gains -= (elapsed[..., None] - travel[:, columns]) ** 2 / (2 * spread)
    gains -= [_doubt(pick, sites[column[pick.station]]) for pick in ordered]

    totals, outwards = _running_totals(gains, columns, distances)
    trial, last = np.unravel_index(totals.argmax(), totals.shape)
    reached = np.isin(columns, outwards[trial, : last + 1])
    return Match(_assign(ordered, gains[trial] * reached[:, None]), float(totals[trial, last]))


def _doubt(pick: Pick, site: Site) -> Floats:
    """Log-odds lost, by ray, for what the station picked before."""
    earlier = site.picks_between(pick.time - MEMORY_S, pick.time)
    chatter = np.log(max(1.0, len(earlier) / _USUAL_PICKS))
    repick = _REPICK_PENALTY * any(pick.time - other.time < _REPICK_S for other in earlier)
    return np.array([chatter + repick, chatter + repick, chatter])


def _running_totals(
    gains: Floats, columns: np.ndarray, distances: Floats
) -> tuple[Floats, np.ndarray]:
    """Scores by [trial, number of stations out from it], and the order of those stations."""
    as_p, as_s = np.maximum(gains[..., Ray.P], gains[..., Ray.PN]), gains[..., Ray.S]
    picking, firsts = np.unique(columns, return_index=True)
    worth = np.zeros_like(distances)
    for own, other in ((as_p, as_s), (as_s, as_p)):
        best = np.maximum.reduceat(np.where(own > other, own, 0.0), firsts, axis=1)
        worth[:, picking] += np.maximum(best, 0.0)
    worth[worth == 0] = -MISS_PENALTY
    outwards = distances.argsort(axis=1)
    return np.take_along_axis(worth, outwards, axis=1).cumsum(axis=1), outwards


def _assign(picks: Sequence[Pick], gains: Floats) -> tuple[tuple[Pick, Ray], ...]:
    slots: dict[tuple[str, bool], tuple[Pick, Ray]] = {}
    best = gains.max(axis=1)
    for index in np.argsort(-best, kind="stable")[: np.count_nonzero(best > 0)]:
        pick, ray = picks[index], Ray(gains[index].argmax())
        slots.setdefault((pick.station, ray is Ray.S), (pick, ray))
    return tuple(sorted(slots.values(), key=lambda slot: (slot[0].time, slot[0].station)))
