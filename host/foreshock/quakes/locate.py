"""The hypocentre of a set of arrivals, from its posterior on ever finer grids.

A grid, unlike a linearised fit, shows the long valleys and mirror images that an earthquake outside
the network leaves, so the uncertainty stays honest there.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from foreshock.quakes.earth import Floats, displaced, distances_km, rings, unit_vectors
from foreshock.quakes.model import Pick
from foreshock.quakes.travel import Crust, Ray, variance

MISS_PENALTY = 1.5  # log-odds against a working station failing to pick a wave that others picked

_DEPTHS_KM = np.array([3.0, 6.0, 9.0, 13.0, 19.0, 30.0, 50.0, 80.0, 130.0])
_DEPTH_PRIOR = np.log([0.13, 0.2, 0.23, 0.19, 0.12, 0.07, 0.03, 0.02, 0.01])
_SCOUTED_DEPTHS = slice(2, None, 3)
_SPOKES = 28
_SIDE = 15  # nodes along each side of a finer grid
_MAX_ZOOMS = 5
_NEGLIGIBLE = 8.0  # log-probability below the best
_FREEDOM = 4.0  # of Student's t, whose heavy tails forgive a wrong pick
_MODEL_ERROR_KM = 2.0  # what the real crust does to all rays alike, which no residual shows
_ALTERNATIVES = 24


@dataclass(frozen=True, eq=False)
class Trials:
    """Hypocentres to try: unit vectors [n, 3], depths [n] and origin times [n]."""

    vectors: Floats
    depths_km: Floats
    times: Floats


@dataclass(frozen=True, eq=False)
class Location:
    vector: Floats
    depth_km: float
    time: float
    uncertainty_km: float
    trials: Trials  # this hypocentre, then others that the arrivals allow


@dataclass(frozen=True, eq=False)
class _Grid:
    offsets: Floats  # [n, 2] km east and north of the first station
    cells_km: Floats  # [n] spacing round each node


@lru_cache(maxsize=64)
def locate(
    arrivals: tuple[tuple[Pick, Ray], ...],
    silent: tuple[tuple[float, float], ...],
    crust: Crust,
    max_distance_km: float,
) -> Location:
    """`arrivals` are in order of time; `silent` are the positions of stations that felt nothing."""
    problem = _Problem(arrivals, silent, crust, max_distance_km)
    offsets = np.column_stack(rings(1.0, max_distance_km, _SPOKES))
    grid = _Grid(offsets, np.hypot(*offsets.T) * 2 * np.pi / _SPOKES)
    log_p, origins = problem.posterior(grid, _SCOUTED_DEPTHS)
    for _ in range(_MAX_ZOOMS):
        coarse_km = grid.cells_km.max()
        grid = _zoom(grid, log_p.max(axis=1))
        log_p, origins = problem.posterior(grid, slice(None))
        if grid.cells_km.max() > 0.7 * coarse_km and coarse_km < max_distance_km / _SPOKES:
            break
    return problem.summarise(grid, log_p, origins)


def _zoom(grid: _Grid, log_p: Floats) -> _Grid:
    """A grid over the nodes that matter, laid along their longest axis."""
    keep = log_p > log_p.max() - _NEGLIGIBLE
    kept, margin = grid.offsets[keep], grid.cells_km[keep, None]
    centred = kept - kept.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    low, high = (kept @ axes - margin).min(axis=0), (kept @ axes + margin).max(axis=0)
    across, along = np.meshgrid(*np.linspace(low, high, _SIDE).T)
    offsets = np.column_stack([across.ravel(), along.ravel()]) @ axes.T
    return _Grid(offsets, np.full(len(offsets), np.sqrt(np.prod(high - low)) / (_SIDE - 1)))


class _Problem:
    def __init__(
        self,
        arrivals: tuple[tuple[Pick, Ray], ...],
        silent: tuple[tuple[float, float], ...],
        crust: Crust,
        max_distance_km: float,
    ) -> None:
        picks = [pick for pick, _ in arrivals]
        self._rays = np.array([ray for _, ray in arrivals])
        self._epoch = picks[0].time
        self._times = np.array([pick.time - self._epoch for pick in picks])
        # An error of speed along the path that all rays share only shifts the origin time.
        self._spread = variance(self._times, self._rays)
        self._stations = unit_vectors([pick.lat for pick in picks], [pick.lon for pick in picks])
        self._silent = unit_vectors(*np.reshape(silent, (-1, 2)).T)
        self._crust = crust
        self._max_distance_km = max_distance_km

    def posterior(self, grid: _Grid, depths: slice) -> tuple[Floats, Floats]:
        """Log-density and best origin time, each [node, depth]."""
        vectors = displaced(self._stations[0], *grid.offsets.T)
        distances = distances_km(vectors, self._stations)
        by_ray = self._crust.times(distances[:, None, :], _DEPTHS_KM[depths, None])
        travel = by_ray[:, :, np.arange(len(self._rays)), self._rays]
        # A node stands for its whole cell, so a coarse one must not be judged too finely.
        slack_s = 0.2 * grid.cells_km[:, None, None] / self._crust.p_km_s
        origins, misfit = _fit_origin(self._times - travel, self._spread + slack_s**2)
        log_p = _DEPTH_PRIOR[depths] - misfit
        return log_p + self._prior(grid, vectors, distances)[:, None], origins

    def _prior(self, grid: _Grid, vectors: Floats, distances: Floats) -> Floats:
        """Few earthquakes are large enough to be felt from afar, or pass a station by unfelt."""
        reach = np.hypot(*grid.offsets.T)
        beyond = np.maximum(reach / self._max_distance_km - 1, 0)
        nearer_km = np.median(distances, axis=1)[:, None] - distances_km(vectors, self._silent)
        misses = (0.5 + 0.5 * np.tanh(nearer_km / 5.0)).sum(axis=1)
        return np.asarray(-np.log(reach**2 + 30.0**2) - 50 * beyond**2 - MISS_PENALTY * misses)

    def summarise(self, grid: _Grid, log_p: Floats, origins: Floats) -> Location:
        mass = np.exp(log_p - log_p.max())
        # Sharpened, the mean lies near the mode, yet moves smoothly when a pick does.
        sharp = mass**2 / (mass**2).sum()
        centre = sharp.sum(axis=1) @ grid.offsets
        depth_km = float(sharp.sum(axis=0) @ _DEPTHS_KM)
        vector = displaced(self._stations[0], *centre)
        time = self._epoch + self._origin_at(vector, depth_km)

        errors = np.hypot(*(grid.offsets - centre).T)
        radius = np.quantile(errors, 0.9, weights=mass.sum(axis=1), method="inverted_cdf")
        uncertainty = np.linalg.norm([radius, grid.cells_km[0], _MODEL_ERROR_KM])

        shares = (np.arange(_ALTERNATIVES) + 0.5) / _ALTERNATIVES
        drawn = np.searchsorted(np.cumsum(mass), shares * mass.sum())
        nodes, levels = np.unravel_index(drawn, mass.shape)
        trials = Trials(
            np.vstack([vector, displaced(self._stations[0], *grid.offsets[nodes].T)]),
            np.append(depth_km, _DEPTHS_KM[levels]),
            np.append(time, self._epoch + origins[nodes, levels]),
        )
        return Location(vector, depth_km, time, float(uncertainty), trials)

    def _origin_at(self, vector: Floats, depth_km: float) -> float:
        by_ray = self._crust.times(distances_km(vector, self._stations), depth_km)
        travel = by_ray[np.arange(len(self._rays)), self._rays]
        return float(_fit_origin(self._times - travel, self._spread)[0])


def _fit_origin(implied: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """The origin time that best fits those that the arrivals (last axis) imply, and its misfit."""
    weights = 1 / spread
    for _ in range(2):
        origin = (weights * implied).sum(axis=-1) / weights.sum(axis=-1)
        inflation = 1 + (implied - origin[..., None]) ** 2 / (_FREEDOM * spread)
        weights = 1 / (spread * inflation)
    return origin, (_FREEDOM + 1) / 2 * np.log(inflation).sum(axis=-1)
