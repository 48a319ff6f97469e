"""What `check` and `build` warn of, and what the host keeps about pins."""

import re

import pytest

from foreshock.fleet import coverage
from foreshock.fleet.fleet import load_fleet
from foreshock.fleet.sources import core_sources
from foreshock.fleet.wire import messages
from foreshock.gateway.fleet_blocks import NodeMessage
from foreshock.replay.journal import Journal
from tests.firmware.support import starter_fleet


def fleet_of(tmp_path, lons, zones=1, zone_lon=0, more=""):
    nodes = (f"nodes.n{i} = {{ lat = 0, lon = {lon} }}" for i, lon in enumerate(lons))
    circle = f"{{ centre = {{ lat = 0, lon = {zone_lon} }}, radius_km = 5 }}"
    lines = ['version = 1\nname = "f"', *nodes, *(f"zones.z{i} = {circle}" for i in range(zones))]
    (file := tmp_path / "fleet.toml").write_text("\n".join([*lines, more]))
    return load_fleet(file)


def test_the_starter_fleet_has_no_gap():
    assert coverage.alert_gaps(starter_fleet()) == []


@pytest.mark.parametrize(
    ("fleet", "named"),
    [
        ({"lons": (0, 0, 0), "zones": 4}, []),
        ({"lons": (0, 0, 0), "zones": 5}, ["n0, n1, n2"]),
        ({"lons": (0, 0)}, ["z0 (2)"]),
        ({"lons": (0, 0, 0.2)}, ["n2"]),
        ({"lons": (0, 0, 0.3)}, ["z0 (2)", "n2"]),
        ({"lons": (-179.9,) * 3, "zone_lon": 179.95}, []),
        ({"lons": (0, 0, 0), "zones": 0}, []),
        ({"lons": (0,), "more": "alerts = { stations = 1, intensity = 11 }"}, ["n0"]),
    ],
)
def test_gaps_name_their_nodes_and_zones(tmp_path, fleet, named):
    gaps = coverage.alert_gaps(fleet_of(tmp_path, **fleet))
    assert [gap.split(": ")[1].split(". ")[0] for gap in gaps] == named


def test_the_limits_are_the_firmwares():
    limits = dict(re.findall(r"#define FS_(\w+) (\d+)U", "".join(core_sources().values())))
    assert int(limits["FOLLOWED_ZONES"]) == coverage.FOLLOWED_ZONES
    assert int(limits["MOST_ZONES"]) == coverage.VOTED_ZONES
    assert int(limits["INTENSITY_MOST"]) == 10 * coverage.HIGHEST_INTENSITY


def test_a_replay_keeps_a_nodes_own_threshold(tmp_path):
    fleet = fleet_of(tmp_path, (0,), more="nodes.pump = { lat = 0, lon = 0, alert_intensity = 6 }")
    moved = fleet.moved_to(fleet.stations)
    assert [moved.alert_intensity_of(name) for name in ("n0", "pump")] == [3, 6]


def test_a_pin_that_rose_is_remembered_after_a_restart():
    journal = Journal()
    for alerts in (1, 0):
        journal._on_message(NodeMessage("a", messages.Health(*[0] * 9, alerts=alerts)))
    assert journal.alerted == {"a"}
