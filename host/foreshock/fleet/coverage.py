"""Where a sound fleet would still get no alert. It mirrors the limits in firmware/alert/."""

import math
from collections import Counter
from collections.abc import Sequence

from foreshock.fleet.fleet import Fleet
from foreshock_codegen.zones import labels_touching

FOLLOWED_ZONES = 4
VOTED_ZONES = 8
HIGHEST_INTENSITY = 10

_KM_PER_DEGREE = 111.2
_MOST_NAMED = 8


def alert_gaps(fleet: Fleet) -> list[str]:
    """A sentence, with its remedy, for each kind of gap."""
    if fleet.spec.gauges:
        return []
    inside = {name: fleet.zones_of(name) for name in fleet.spec.nodes}
    wanted = fleet.spec.alerts.stations
    voters = Counter(zone for name, own in inside.items() for zone in _votes_in(fleet, name, own))
    outside = [name for name, zones in inside.items() if not zones]
    gaps = (
        (
            [name for name, zones in inside.items() if len(zones) > FOLLOWED_ZONES],
            f"a node hears alerts from only its first {FOLLOWED_ZONES} zones by name",
            "Merge or remove zones.",
        ),
        (
            [f"{zone} ({voters[zone]})" for zone in fleet.zone_labels if voters[zone] < wanted],
            f"a zone with fewer than {wanted} stations in reach never has an alert",
            "Add nodes, raise alerts.margin_km or lower alerts.stations.",
        ),
        (
            outside if len(outside) < wanted else [],
            f"nodes in no zone alert only each other, and fewer than {wanted} never do",
            "Draw a zone round them, add nodes or lower alerts.stations.",
        ),
        (
            [name for name in inside if fleet.alert_intensity_of(name) > HIGHEST_INTENSITY],
            f"only a drill passes a threshold above intensity {HIGHEST_INTENSITY}",
            "Lower it.",
        ),
    )
    return [f"{gap}: {_listed(names)}. {remedy}" for names, gap, remedy in gaps if names]


def _votes_in(fleet: Fleet, name: str, own: list[str]) -> list[str]:
    node = fleet.spec.nodes[name]
    reach = fleet.spec.alerts.margin_km / _KM_PER_DEGREE
    south, north = max(node.lat - reach, -90), min(node.lat + reach, 90)
    across = reach / math.cos(math.radians(max(-south, north)))
    west, east = -180.0, 180.0
    if across < 180:
        west, east = ((node.lon + side * across + 180) % 360 - 180 for side in (-1, 1))
    near = labels_touching(fleet.zone_model, south, west, north, east)
    room = VOTED_ZONES if own else VOTED_ZONES - 1  # A node in no zone votes in that one too.
    return list(dict.fromkeys([*own, *near]))[:room]


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
