"""Maps of the fleet, its earthquakes and the scenes that cover them."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import shapely
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from foreshock.archive.ranking import RankedItem
from foreshock.drawing.map import Map
from foreshock.drawing.style import GRID, INK, MUTED, P_WAVE, ZONE_COLOURS
from foreshock.fleet.fleet import Fleet, centre_of
from foreshock.quakes.earth import offset_position
from foreshock.quakes.model import Event
from foreshock.quakes.synthetic import Source
from foreshock_codegen.zones import outlines

_MOST_LABELS = 40
_MOST_FOOTPRINTS = 400
_FRAMED_SCENES = 10
_NUMBERED_SCENES = 5


class _Map(Map):
    def __init__(self, fleet: Fleet) -> None:
        super().__init__(*centre_of(fleet.stations))
        self.fleet = fleet

    def stations(self, size: float) -> None:
        stations = self.fleet.stations
        xs, ys = [self.x(each.lon) for each in stations], [each.lat for each in stations]
        self.axes.scatter(xs, ys, size, INK, marker="^", label="Node", zorder=4)

    def epicentres(self, events: Sequence[Event], with_doubt: bool) -> None:
        for index, event in enumerate(sorted(events, key=lambda each: each.mag or 0, reverse=True)):
            self.axes.scatter(
                *(self.x(event.lon), event.lat, 30 + 5 * max(event.mag or 0, 0) ** 2),
                color=MUTED if index else P_WAVE,
                marker="*",
                edgecolor="white",
                linewidth=0.6,
                label=None if index > 1 else ("Epicentre", "Smaller earthquake")[index],
                zorder=5 if index else 6,
            )
            if with_doubt and index == 0 and (radius := event.uncertainty_km):
                angles = np.linspace(0, 2 * np.pi, 73)
                offsets = zip(radius * np.sin(angles), radius * np.cos(angles), strict=True)
                ring = (offset_position(event.lat, event.lon, *at) for at in offsets)
                lats, lons = zip(*ring, strict=True)
                self.axes.fill(*self.ring(lons, lats), color=P_WAVE, alpha=0.15, label="90% region")


def network_map(fleet: Fleet, events: Sequence[Event], truth: Source | None) -> Figure:
    chart = _Map(fleet)
    axes = chart.axes
    zones = outlines(fleet.zone_model)
    for (name, rings), colour in zip(zones.items(), cycle(ZONE_COLOURS)):
        for index, ring in enumerate(rings):
            lats, lons = zip(*ring, strict=True)
            named = index == 0 and len(zones) <= len(ZONE_COLOURS)
            label = f"Zone {name}" if named else None
            axes.plot(*chart.ring(lons, lats), "--", color=colour, linewidth=1, label=label)
    link: str | None = "Hears onsets from"
    for station in fleet.stations:
        here = chart.x(station.lon), station.lat
        for leader in (fleet.spec.nodes[name] for name in fleet.leaders_of(station.id)):
            xs, ys = (here[0], chart.x(leader.lon)), (here[1], leader.lat)
            axes.plot(xs, ys, color="#c3cad3", linewidth=0.8, label=link, zorder=2)
            link = None
        if len(fleet.stations) <= _MOST_LABELS:
            axes.annotate(station.id, here, (5, 4), textcoords="offset points", size=8, zorder=7)
    chart.stations(45)
    chart.epicentres(events, with_doubt=True)
    if truth:
        at = chart.x(truth.lon), truth.lat
        axes.scatter(*at, 70, INK, marker="+", linewidth=1, label="Synthetic source", zorder=8)
    places = [(station.lat, station.lon) for station in fleet.stations]
    return chart.frame(places + [(event.lat, event.lon) for event in events])


def gauge_map(fleet: Fleet) -> Figure:
    chart = _Map(fleet)
    place = {each.id: (chart.x(each.lon), each.lat) for each in fleet.stations}
    arrow = {"arrowstyle": "-|>", "color": MUTED, "linewidth": 0.7, "shrinkA": 5, "shrinkB": 5}
    for name, here in place.items():
        for leader in fleet.leaders_of(name):
            chart.axes.annotate("", here, place[leader], arrowprops=arrow)
        if len(place) <= _MOST_LABELS:
            chart.axes.annotate(name, here, (5, 4), textcoords="offset points", size=8, zorder=7)
    chart.stations(45)
    chart.axes.plot([], [], color=MUTED, linewidth=0.7, label="From a leader to its follower")
    return chart.frame((each.lat, each.lon) for each in fleet.stations)


def archive_map(fleet: Fleet, events: Sequence[Event], items: Sequence[RankedItem]) -> Figure:
    """`items` are best first, and the first has a score."""
    chart = _Map(fleet)
    shades = ScalarMappable(Normalize(0, items[0].score), "YlOrRd")
    places = [(event.lat, event.lon) for event in events]
    for rank, item in reversed(list(enumerate(items[:_MOST_FOOTPRINTS], 1))):
        if item.footprint is None:
            continue
        colour = tuple(shades.to_rgba(np.array(item.score))) if item.score else GRID
        for part in shapely.get_parts(item.footprint):
            lons, lats = shapely.get_coordinates(part.convex_hull).T.tolist()
            outline = chart.ring(lons, lats)
            chart.axes.fill(*outline, facecolor=(colour, 0.25), edgecolor=colour, linewidth=1)
            if item.score and rank <= _FRAMED_SCENES:
                places += zip(lats, lons, strict=True)
        if item.score and rank <= _NUMBERED_SCENES:
            corner = max(zip(*outline, strict=True), key=lambda at: at[1])
            chart.axes.annotate(str(rank), corner, ha="center", va="bottom", weight="bold")
    chart.stations(12)
    chart.epicentres(events, with_doubt=False)
    chart.figure.colorbar(shades, ax=chart.axes, label="Score", shrink=0.6)
    return chart.frame(places)
