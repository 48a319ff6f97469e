"""The training report's map and plots."""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
from matplotlib import colormaps
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from foreshock.drawing.map import Map
from foreshock.drawing.style import INK, MUTED, ONSET, S_WAVE, WARNING
from foreshock.quakes import earth
from foreshock.training.inputs import Inputs
from foreshock.training.scores import Score
from foreshock.training.study import Study
from foreshock.training.summary import duration
from foreshock_codegen.agent.formats import CERTAIN
from foreshock_codegen.agent.model import QuantizedAgent

_MOST_LABELS = 40
_CURVE_POINTS = 400
_EXAMPLE_ROWS = 240
_COLOURS = (S_WAVE, WARNING, MUTED)


def leaders_map(model: QuantizedAgent) -> Figure:
    """An arrow from each leader to its follower, coloured by the lag."""
    nodes = model.nodes
    lats, lons = [node.lat for node in nodes], [node.lon for node in nodes]
    chart = Map(*earth.lat_lon(earth.unit_vectors(lats, lons).mean(axis=0)), inches=(8, 8))
    axes = chart.axes
    at = {node.id: (chart.x(node.lon), node.lat) for node in nodes}
    axes.scatter([x for x, _ in at.values()], lats, 10, INK, label="Node", zorder=4)
    lags = sorted({leader.lag for node in nodes for leader in node.leaders})
    shades = colormaps["turbo"](np.linspace(0.1, 0.95, len(lags))).tolist()
    colours = dict(zip(lags, shades, strict=True))
    for lag, colour in colours.items():
        axes.plot([], [], color=colour, label=f"Leads by {duration(lag * model.step_ms / 1000)}")
    for node in nodes:
        for slot, leader in enumerate(node.leaders):
            arrow = FancyArrowPatch(
                at[leader.id],
                at[node.id],
                arrowstyle="-|>",
                connectionstyle="arc3,rad=0.15",  # So that two who lead each other both show.
                mutation_scale=6 if slot else 9,
                color=colours[leader.lag],
                linewidth=0.5 if slot else 1.2,
                alpha=0.5 if slot else 1,
            )
            axes.add_patch(arrow)
        if len(nodes) <= _MOST_LABELS:
            axes.annotate(
                node.id, at[node.id], (4, 3), textcoords="offset points", size=8, zorder=5
            )
    return chart.frame(zip(lats, lons, strict=True), margin=0.06)


def skill_figure(scores: Sequence[Score]) -> Figure:
    """Precision against recall, then lead times and false alarms at each threshold."""
    figure = Figure((11, 3.8))
    curves, leads, alarms = figure.subplots(1, 3, width_ratios=(3, 3, 2))
    waits = np.unique(np.concatenate([score.leads_s for score in scores]))
    for score, colour in zip(scores, _COLOURS, strict=False):
        shown = np.unique(np.searchsorted(score.recall, np.linspace(0, 1, _CURVE_POINTS)))
        curves.plot(score.recall[shown], score.precision[shown], color=colour, label=score.name)
        if score.operating_point:
            curves.scatter(*score.operating_point, 45, colour, edgecolor="white", zorder=3)
        warned = [(score.leads_s >= wait).sum() / score.onsets.sum() for wait in waits]
        leads.plot(waits, warned, "o-", color=colour, markersize=4)
        bar = alarms.bar(score.name, score.false_alarms_per_day, 0.6, color=colour)
        alarms.bar_label(bar, fmt="%.3g")
    curves.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="Recall", ylabel="Precision")
    ticks = waits[:: len(waits) // 8 + 1]
    leads.set_xticks(ticks, [duration(wait) for wait in ticks])
    leads.set(ylim=(0, None), xlabel="Lead time, at least", ylabel="Onsets warned")
    leads.yaxis.set_major_formatter(PercentFormatter(1, 0))
    alarms.set(xticks=[], ylim=(0, None), ylabel="False alarms a day, per node")
    for axes in (curves, leads):
        axes.grid(True)
    figure.legend(loc="outside lower center", ncols=len(scores))
    return figure


def example_figure(inputs: Inputs, study: Study) -> Figure:
    """The node with most onsets in the test rows, round the middle one of them."""
    node = int(study.score.onsets.argmax())
    onsets = np.flatnonzero(study.truth.onsets[:, node])
    first = max(onsets[len(onsets) // 2] - _EXAMPLE_ROWS // 2, study.truth.first_row)
    rows = slice(first, first + _EXAMPLE_ROWS)
    times = np.array([datetime.fromtimestamp(time, UTC) for time in inputs.series.times[rows]])
    sensor, values = inputs.sensors[node], inputs.series.values[rows, node]
    probability = study.run.probability[rows, node] / CERTAIN
    figure = Figure((11, 4))
    above, below = figure.subplots(2, sharex=True)
    above.plot(times, values, color=INK, linewidth=1)
    above.axhline(sensor.onset, color=ONSET, linewidth=0.8, label="Onset level")
    above.axhline(sensor.clear, color=ONSET, linewidth=0.8, linestyle=":", label="Clear level")
    began = study.truth.onsets[rows, node]
    above.scatter(times[began], values[began], 22, ONSET, label="Onset", zorder=3)
    above.set_ylabel(f"Reading at {sensor.id}")
    below.plot(times, probability, color=S_WAVE, linewidth=1)
    threshold = study.model.threshold / CERTAIN
    below.axhline(threshold, color=WARNING, linewidth=0.8, label="Threshold")
    warned = study.run.warnings[rows, node]
    below.scatter(
        times[warned], probability[warned], 30, WARNING, marker="v", label="Warning", zorder=3
    )
    below.set(ylim=(0, 1), ylabel="Probability")
    below.margins(x=0)
    below.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))  # type: ignore[no-untyped-call]
    figure.legend(loc="outside lower center", ncols=5)
    return figure


def messages_figure(study: Study) -> Figure:
    figure = Figure((11, 2.2))
    axes = figure.subplots()
    axes.hist(study.messages_per_day, 24, color=S_WAVE, edgecolor="white")
    axes.set(xlim=(0, None), xlabel="Messages published a day", ylabel="Nodes")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    return figure
