"""Draw what a plan accepts over the true shapes of its zones."""

from collections.abc import Sequence
from math import cos, radians
from pathlib import Path

import matplotlib as mpl
import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path as Outline
from shapely.geometry.base import BaseGeometry

from foreshock_codegen.errors import InputError
from foreshock_codegen.zones.budget.planner import BudgetPlan, Zone
from foreshock_codegen.zones.plane import rings

_UNDATED: dict[str, dict[str, None]] = {
    ".png": {},
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
}
_ZONE, _EDGE, _EXCESS = "#cfe0f0", "#1f4e79", "#e8590c"
_MOST_CLOSE_UPS = 8
_COLUMNS = 4
_TITLE_LENGTH = 32


def plot_cover(plan: BudgetPlan, path: Path) -> None:
    """Write a picture: the whole model, and close-ups of the zones with the most excess."""
    if path.suffix.lower() not in _UNDATED:
        raise InputError("cannot draw in this format", file=path, remedy="Use .png, .svg or .pdf.")
    # A label is text, not a formula; and the salt keeps an SVG's ids the same on every run.
    with mpl.rc_context({"text.parse_math": False, "svg.hashsalt": plan.model_hash}):
        figure = _figure(plan)
        try:
            figure.savefig(path, dpi=120, metadata=_UNDATED[path.suffix.lower()])
        except OSError as error:
            raise InputError(f"cannot write it: {error.strerror}", file=path) from error


def _figure(plan: BudgetPlan) -> Figure:
    zones = [zone for zone in plan.zones if zone.cover.shape.area > 0]
    close_ups = sorted(zones, key=lambda zone: -zone.cover.excess)[:_MOST_CLOSE_UPS]
    rows = -(-len(close_ups) // _COLUMNS)
    figure = Figure(figsize=(13, 6.5 + 3 * rows), layout="constrained")
    grid = figure.add_gridspec(1 + rows, _COLUMNS, height_ratios=[2] + [1] * rows)
    whole = figure.add_subplot(grid[0, :])
    _draw(whole, zones)
    most = max(plan.excess.values(), default=0.0)
    whole.set(
        title=f"{len(plan.labels):,} labels in {plan.size:,} bytes; excess at most {most:.2%}",
        xlabel="longitude",
        ylabel="latitude",
    )
    keys = [
        Patch(facecolor=_ZONE, edgecolor=_EDGE, label="zone"),
        Patch(color=_EXCESS, label="may wrongly get the label"),
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False)
    for place, zone in enumerate(close_ups):
        axes = figure.add_subplot(grid[1 + place // _COLUMNS, place % _COLUMNS])
        _draw(axes, [zone])
        axes.set_title(f"{_title(plan.labels[zone.label])}: {zone.cover.excess:.2%}", fontsize=10)
    return figure


def _title(label: str) -> str:
    text = "".join(character if character.isprintable() else " " for character in label)
    return text if len(text) <= _TITLE_LENGTH else "…" + text[-_TITLE_LENGTH:]


def _draw(axes: Axes, zones: Sequence[Zone]) -> None:
    if not zones:
        return
    shapes = [zone.shape for zone in zones]
    _fill(axes, shapes, _ZONE, "none")
    _fill(axes, [zone.cover.shape - zone.shape for zone in zones], _EXCESS, "none")
    _fill(axes, shapes, "none", _EDGE)
    west, south, east, north = shapely.total_bounds([zone.cover.shape for zone in zones])
    axes.update_datalim([(west, south), (east, north)])
    axes.autoscale_view()
    axes.set_aspect(1 / max(cos(radians((south + north) / 2)), 0.05), adjustable="datalim")
    axes.ticklabel_format(useOffset=False)
    axes.tick_params(labelsize=8)


def _fill(axes: Axes, shapes: Sequence[BaseGeometry], face: str, edge: str) -> None:
    every = [ring for shape in shapes for ring in rings(shapely.orient_polygons(shape))]
    if every:
        outline = Outline.make_compound_path(*(Outline(np.array(r), closed=True) for r in every))
        axes.add_artist(PathPatch(outline, facecolor=face, edgecolor=edge, linewidth=0.4))
