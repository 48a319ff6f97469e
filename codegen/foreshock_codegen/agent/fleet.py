"""Agents for a fleet of sensors: trained on a recorded series or set on rules, and streamed."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foreshock_codegen.agent import evaluation, leaders
from foreshock_codegen.agent.formats import CERTAIN, FORMAT_VERSION, Ints
from foreshock_codegen.agent.generate import generate_c
from foreshock_codegen.agent.model import Leader, Node, QuantizedAgent, Report
from foreshock_codegen.agent.network import Network
from foreshock_codegen.agent.pipeline import check_settings, report_of, with_costs_of
from foreshock_codegen.agent.quantize import quantize
from foreshock_codegen.agent.rules import RULES_THRESHOLD, rules_network, rules_site
from foreshock_codegen.agent.series import Edge, Sensor, Series
from foreshock_codegen.agent.site import LEADERS, MISSING, SPAN, Learning, Scale
from foreshock_codegen.agent.streams import NOBODY, FleetRun, Streams, faulty_ages, run_fleet
from foreshock_codegen.agent.surges import Examples, examples_of
from foreshock_codegen.agent.training import Progress, fit
from foreshock_codegen.errors import InputError

log = logging.getLogger(__name__)

_VALIDATION_SHARE = 0.25
_TRIAL_SHARE = 0.25  # Of the updates.
_FAULT_SHARE = 0.1
_SHIFTS = (0.0, -0.4, -0.2, 0.2, 0.4)  # Spans.


def train_on_series(
    series: Series,
    sensors: Sequence[Sensor],
    *,
    horizon: int,
    train_until: float,
    edges: Sequence[Edge] | None = None,
    neighbours: bool = True,
    learning: Learning = Learning.OWN,
    hidden: int = 16,
    updates: int = 1200,
    seed: int = 0,
    progress: Progress | None = None,
) -> QuantizedAgent:
    """Only rows before the time `train_until` are read. `horizon` is in rows.

    A trial model is fitted without the last of those rows, which then give the threshold and the
    report's skill. The model itself is fitted to them all. Where either part has no onset, all
    the rows give the threshold; where neither has, the agent is set on rules.
    """
    check_settings(horizon, hidden, seed)
    tell = progress or (lambda _: None)
    past = series.head(series.rows_before(train_until))
    split = round(len(past.times) * (1 - _VALIDATION_SHARE))
    if split <= horizon:
        raise InputError(
            f"{len(past.times)} rows are too few to train on", remedy="Train on a longer period."
        )
    whole = _unled(_levels(past, sensors), sensors, horizon, learning)
    candidates = _candidates(sensors, edges) if neighbours else [{} for _ in sensors]
    step_ms = _milliseconds(series.step_s)
    truth = examples_of(whole)
    if not truth.has_onsets:
        log.warning("The training rows hold no onset to predict, so the agent is set on rules.")
        tell(1.0)
        return rules_agent(
            sensors,
            horizon=horizon,
            step_s=series.step_s,
            edges=edges if neighbours else (),
            learning=learning,
            hidden=hidden,
        )

    def fitted(rows: int, start: float, share: float) -> tuple[Streams, Network]:
        head = replace(whole, level=whole.level[:rows])
        led = leaders.with_leaders(head, candidates, declared=edges is not None)
        network = fit(
            _variations(led, np.random.default_rng(seed)),
            hidden=hidden,
            updates=max(round(updates * share), 1),
            seed=seed,
            progress=lambda done: tell(start + share * done),
        )
        return replace(led, level=whole.level), network

    def judged(streams: Streams, network: Network, rows: int, first: int) -> tuple[int, Report]:
        """The threshold and report, from row `first` on, of a network fitted to `rows` rows."""
        validation = examples_of(streams).scored_from(first)
        trial = _model(network, CERTAIN, streams, sensors, step_ms)
        probability = run_fleet(generate_c(trial), streams).probability
        threshold = evaluation.best_threshold(probability, validation)
        examples = examples_of(replace(streams, level=whole.level[:rows])), validation, validation
        report = report_of(network, threshold, probability, examples, step_ms=step_ms)
        return threshold, report.model_copy(update={"held_out": first >= rows})

    earlier = examples_of(replace(whole, level=whole.level[:split]))
    if earlier.has_onsets and truth.scored_from(split).has_onsets:
        threshold, report = judged(*fitted(split, 0, _TRIAL_SHARE), split, split)
        streams, network = fitted(len(past.times), _TRIAL_SHARE, 1 - _TRIAL_SHARE)
        report = with_costs_of(network, threshold, examples_of(streams), report)
    else:
        log.warning(
            "The training rows have no onsets to spare for a trial, so the threshold comes from"
            " the rows that gave the weights. Train on a longer period for a surer one."
        )
        streams, network = fitted(len(past.times), 0, 1)
        threshold, report = judged(streams, network, len(past.times), 0)
    model = _model(network, threshold, streams, sensors, step_ms)
    return model.model_copy(update={"report": report})


def rules_agent(
    sensors: Sequence[Sensor],
    *,
    horizon: int,
    step_s: float,
    edges: Sequence[Edge] | None = None,
    learning: Learning = Learning.OWN,
    hidden: int = 16,
) -> QuantizedAgent:
    """For a fleet with no history. A node's leaders are the first in `edges`, or the nearest."""
    check_settings(horizon, hidden, 0)
    streams = _unled(np.empty((0, len(sensors)), np.int16), sensors, horizon, learning)
    sites = []
    for node, choice in enumerate(_candidates(sensors, edges)):
        chosen = list(choice)[:LEADERS]
        streams.leaders[node, : len(chosen)] = chosen
        lags = [choice[other] or 1 for other in chosen] + [1] * (LEADERS - len(chosen))
        sites.append(rules_site(streams.sites[node]).model_copy(update={"lags": tuple(lags)}))
    streams = replace(streams, sites=tuple(sites))
    return _model(rules_network(hidden), RULES_THRESHOLD, streams, sensors, _milliseconds(step_s))


def stream_series(model: QuantizedAgent, series: Series) -> FleetRun:
    """Run each node's C from the first row, learning as it goes. Columns follow `model.nodes`."""
    return run_fleet(generate_c(model), streams_of(model, series))


def series_examples(model: QuantizedAgent, series: Series) -> Examples:
    """The truth to score `stream_series` against, with `evaluation`."""
    return examples_of(streams_of(model, series))


def streams_of(model: QuantizedAgent, series: Series) -> Streams:
    if _milliseconds(series.step_s) != model.step_ms:
        raise InputError(
            f"the series steps every {series.step_s:g} s, the agent {model.step_ms / 1000:g} s",
            remedy="Resample the series, or train an agent on it.",
        )
    index = {node.id: place for place, node in enumerate(model.nodes)}
    slots = np.full((len(index), LEADERS), NOBODY)
    for row, node in zip(slots, model.nodes, strict=True):
        row[: len(node.leaders)] = [index[leader.id] for leader in node.leaders]
    level = _levels(series, [node.sensor for node in model.nodes])
    return Streams(level, tuple(node.site for node in model.nodes), slots)


def _milliseconds(step_s: float) -> int:
    return round(1000 * step_s)


def _levels(series: Series, sensors: Sequence[Sensor]) -> Ints:
    """A sensor that the series lacks has no readings."""
    columns = dict(zip(series.names, series.values.T, strict=True))
    if not any(sensor.id in columns for sensor in sensors):
        raise InputError(
            "the series has none of the agent's sensors", remedy="Name its columns by sensor id."
        )
    absent = np.full(len(series.times), np.nan)
    return np.stack([Scale.of(each).levels(columns.get(each.id, absent)) for each in sensors], 1)


def _unled(level: Ints, sensors: Sequence[Sensor], horizon: int, learning: Learning) -> Streams:
    sites = tuple(Scale.of(sensor).site(horizon, learning) for sensor in sensors)
    return Streams(level, sites, np.full((len(sensors), LEADERS), NOBODY))


def _candidates(sensors: Sequence[Sensor], edges: Sequence[Edge] | None) -> leaders.Candidates:
    if edges is None:
        return leaders.nearest(sensors)
    index = {sensor.id: place for place, sensor in enumerate(sensors)}
    candidates: list[dict[int, int | None]] = [{} for _ in sensors]
    for edge in edges:
        if not {edge.leader, edge.follower} <= index.keys() or edge.leader == edge.follower:
            raise InputError(
                f"the edge from {edge.leader!r} to {edge.follower!r} does not join two sensors",
                remedy="Use two different ids from the sensors file.",
            )
        candidates[index[edge.follower]][index[edge.leader]] = edge.lag
    return candidates


def _variations(streams: Streams, rng: np.random.Generator) -> list[Examples]:
    """Onsets are rare, so the record is also told with other surge levels and with faulty links."""
    direction = np.sign([site.onset_level - site.clear_level for site in streams.sites])
    variations = []
    for shift in _SHIFTS:
        shifted = (streams.level + direction * round(shift * SPAN)).clip(MISSING + 1, -MISSING - 1)
        level = np.where(streams.level == MISSING, MISSING, shifted)
        ages = faulty_ages(level.shape, rng, _FAULT_SHARE)
        variations.append(examples_of(replace(streams, level=level, ages=ages)))
    return variations


def _model(
    network: Network, threshold: int, streams: Streams, sensors: Sequence[Sensor], step_ms: int
) -> QuantizedAgent:
    nodes = (
        Node(
            id=sensor.id,
            lat=sensor.lat,
            lon=sensor.lon,
            scale=Scale.of(sensor),
            site=site,
            leaders=tuple(
                Leader(id=sensors[other].id, lag=lag)
                for other, lag in zip(slots, site.lags, strict=True)
                if other != NOBODY
            ),
        )
        for sensor, site, slots in zip(sensors, streams.sites, streams.leaders, strict=True)
    )
    return QuantizedAgent(
        version=FORMAT_VERSION,
        lstm=quantize(network),
        threshold=threshold,
        step_ms=step_ms,
        horizon_steps=streams.sites[0].horizon,
        nodes=tuple(nodes),
    )
