"""A made-up river, for a new fleet to try its commands on."""

import numpy as np
from numpy.typing import NDArray

from foreshock.fleet.fleet import Fleet
from foreshock_codegen.agent.series import Series

_ROWS_BETWEEN_STORMS = 60
_ROWS_TO_PEAK = 4
_ROWS_OF_TRAVEL = 3
_NOISE = 0.01  # Of the way from the base level to the onset.


def synthetic_series(fleet: Fleet, start: float, rows: int, seed: int = 0) -> Series:
    """Storms raise each gauge that has no leader before it in the file; the others follow."""
    random = np.random.default_rng(seed)
    storms = (random.random(rows) < 1 / _ROWS_BETWEEN_STORMS) * random.uniform(0.5, 1.8, rows)
    floods: dict[str, NDArray[np.float64]] = {}
    columns = []
    for sensor in fleet.sensors:
        upstream = [floods[name] for name in fleet.leaders_of(sensor.id) if name in floods]
        local = _hydrograph(storms * random.uniform(0.6, 1.4, rows))
        floods[sensor.id] = flood = _carried(upstream) + 0.05 * local if upstream else local
        rise = 3 * (sensor.onset - sensor.clear)
        columns.append(sensor.onset + rise * (flood - 1 + random.normal(0, _NOISE, rows)))
    times = start + fleet.gauges.step_s * np.arange(rows, dtype=np.float64)
    return Series(times, tuple(floods), np.column_stack(columns))


def _hydrograph(rain: NDArray[np.float64]) -> NDArray[np.float64]:
    age = np.arange(10 * _ROWS_TO_PEAK) / _ROWS_TO_PEAK
    return np.convolve(rain, (age * np.exp(1 - age)) ** 2)[: len(rain)]


def _carried(upstream: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    """Later, and a little flatter."""
    response = [0.0] * (_ROWS_OF_TRAVEL - 1) + [0.25, 0.5, 0.25]
    return np.convolve(np.mean(upstream, axis=0), response)[: len(upstream[0])]
