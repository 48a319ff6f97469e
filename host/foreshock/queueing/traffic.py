"""The traffic equations. They are sparse, so a network of thousands of stations is quick."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from foreshock.queueing.levels import Array, Complex
from foreshock.queueing.model import Model, reachable
from foreshock.queueing.server import Server

_NEGLIGIBLE = 1e-13  # The share of jobs that may be left out of a sum over paths.


class Traffic:
    """Arrays follow the model's order. A job sent straight back to a station is still one job."""

    def __init__(self, model: Model) -> None:
        self.outside = np.array([station.arrival_rate for station in model.stations.values()])
        self.routing = _routing(model)
        self._factors = splu((sparse.eye_array(len(self.outside)) - self.routing.T).tocsc())
        entries = [name for name, station in model.stations.items() if station.arrival_rate]
        visited = reachable(entries, model.successors())  # The rest get 0, not rounding noise.
        self.rates = self._factors.solve(self.outside) * [n in visited for n in model.stations]
        self.servers: dict[str, Server] = {}
        for (name, station), rate in zip(model.stations.items(), self.rates, strict=True):
            repeats = station.next.get(name, 0.0)
            self.servers[name] = Server(station, float(rate) / (1 - repeats), repeats)

    def visits_after(self, position: int) -> Array:
        """How often a job that has just left this station will visit each one."""
        return np.asarray(self._factors.solve(self.routing[[position]].toarray()[0]))

    def over_paths(self, factors: Complex) -> Complex:
        """The mean, over jobs' paths, of the product of the factors of the stations passed.

        `factors` has a row for each station, and each column gives one answer.
        """
        entering = self.outside / self.outside.sum()
        leaving = 1 - np.asarray(self.routing.sum(axis=1), dtype=np.float64)
        steps = self.rates.sum() / self.outside.sum()
        # Elimination suits long paths; following the jobs suits tangles, whose factors fill in.
        if self._factors.nnz**2 / len(entering) < steps * self.routing.nnz:
            return np.asarray(leaving @ self._eliminate(entering, factors))
        return np.asarray(leaving @ self._follow(entering, factors))

    def _eliminate(self, entering: Array, factors: Complex) -> Complex:
        columns = factors.shape[1]
        stacked = factors.T.ravel()
        onward = sparse.kron(sparse.eye_array(columns), self.routing.T, format="csr")
        weighted = sparse.csc_array(sparse.diags_array(stacked) @ onward)
        system = sparse.csc_array(sparse.eye_array(len(stacked)) - weighted)
        passed = splu(system, panel_size=1).solve(stacked * np.tile(entering, columns))
        return np.asarray(passed.reshape(columns, -1).T)

    def _follow(self, entering: Array, factors: Complex) -> Complex:
        onward = self.routing.T.tocsr()
        moving = factors * entering[:, None]
        passed = moving.copy()
        while (alive := np.flatnonzero(np.abs(moving).sum(axis=0) > _NEGLIGIBLE)).size:
            columns = alive[-1] + 1
            moving = factors[:, :columns] * np.asarray(onward @ moving[:, :columns])
            passed[:, :columns] += moving
        return passed


def _routing(model: Model) -> "sparse.csr_array[np.float64]":
    index = {name: position for position, name in enumerate(model.stations)}
    rows, columns, shares = [], [], []
    for name, station in model.stations.items():
        for target, share in station.next.items():
            if share and target != name:
                rows.append(index[name])
                columns.append(index[target])
                shares.append(share / (1 - station.next.get(name, 0.0)))
    places = np.array(rows, dtype=np.int32), np.array(columns, dtype=np.int32)
    return sparse.csr_array((np.array(shares, dtype=np.float64), places), shape=(len(index),) * 2)
