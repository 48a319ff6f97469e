"""How well the generated C predicts onsets in recorded series, and how long training takes."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from statistics import fmean

from ci.benchmarks import DATA, Figure
from foreshock_codegen.agent import evaluation, series_examples, stream_series, train_on_series
from foreshock_codegen.agent.readers import read_sensors, read_series

_SEEDS = (0, 1, 2)
_FOLDER = DATA / "series"


def figures() -> Iterator[Figure]:
    yield from _skill("Los Angeles", "la_speed", "la", 3, datetime(2012, 3, 6, tzinfo=UTC), 0.26)
    yield from _skill("Danube", "danube_flow", "danube", 1, datetime(1978, 1, 1, tzinfo=UTC), 0.42)


def _skill(
    name: str, file: str, prefix: str, horizon: int, test_from: datetime, target: float
) -> Iterator[Figure]:
    until = test_from.timestamp()
    series = read_series(_FOLDER / f"{file}.csv").series
    sensors = read_sensors(_FOLDER / f"{prefix}_sensors.csv").sensors_of(series, until)
    split = series.rows_before(until)
    precisions, seconds, rates = [], [], []
    for seed in _SEEDS:
        began = time.process_time()
        model = train_on_series(series, sensors, horizon=horizon, train_until=until, seed=seed)
        seconds.append(time.process_time() - began)
        run, test = stream_series(model, series), series_examples(model, series).scored_from(split)
        precisions.append(evaluation.average_precision(run.probability, test))
        rates.append(100 * float(run.sent[split:].mean()))

    peer = evaluation.average_precision(test.height, test)
    label = f"{name}, average precision"
    yield Figure(label, fmean(precisions), peer, "own level alone", "", f"{target} or more")
    yield Figure(f"{name}, news from a node", fmean(rates), None, None, "messages in 100 steps")
    yield Figure(f"{name}, training", min(seconds), None, None, "s", "under 40")
