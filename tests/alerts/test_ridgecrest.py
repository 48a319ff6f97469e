"""The M7.1 of 2019 and its faint foreshock, with the gateway stopped and a zone's owner killed."""

import json
from datetime import datetime

import pytest

from foreshock.emulate.nodes import SAMPLE_RATE_HZ
from foreshock.fleet import build
from foreshock.fleet.fleet import default_fleet
from foreshock.quakes.record import read_record
from tests.alerts.scene import open_scene

ORIGIN_S = 26  # Of the run; the foreshock comes before it.
FIRST_P_S = ORIGIN_S + 4.6  # 28 km at 6 km/s. An earlier pick is of something else.
END_S = ORIGIN_S + 8


@pytest.mark.parametrize(
    ("on", "victim"),
    [
        pytest.param("sim", None, marks=pytest.mark.native),
        pytest.param("sim", "owner", marks=pytest.mark.native),
        pytest.param("renode", "owner", marks=pytest.mark.renode),
    ],
)
def test_every_live_pin_rises_within_a_second_of_the_third_pick(shared_data, tmp_path, on, victim):
    folder = shared_data / "quakes" / "waveforms" / "ridgecrest2019"
    origin = datetime.fromisoformat(json.loads((folder / "event.json").read_text())["time"])
    record = read_record(folder)
    fleet = default_fleet(record.stations)
    generated = build.generate(fleet)
    region = generated.router.labels.index("region")
    with open_scene(fleet, generated, tmp_path / "log" if on == "renode" else None) as scene:
        start, count = origin.timestamp() - ORIGIN_S, END_S * SAMPLE_RATE_HZ
        for node, station in enumerate(record.stations):
            scene.feed(node, record.motion(station.id, SAMPLE_RATE_HZ, start, count))

        def picks_s():
            return sorted(time for time in scene.network.pick_times_s() if time > FIRST_P_S)

        scene.run_to(3)  # The time is told only so that the picks are dated.
        scene.network.tells_time = False
        scene.run_to(FIRST_P_S)
        assert scene.alerts(), "the foreshock is confirmed"
        assert not scene.raised()
        while not picks_s():
            scene.run_to(scene.now_s + 0.01)
        if victim:
            assert len(picks_s()) < 3
            scene.kill(scene.owner(region))
        scene.run_to(END_S)

    assert scene.raised() == scene.live
    delays_s = [scene.rose_s[node][0] - picks_s()[2] for node in scene.live]
    print(f"{on}: pins rose {min(delays_s):.2f} to {max(delays_s):.2f} s after the third pick")
    assert max(delays_s) < 1
