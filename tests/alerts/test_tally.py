"""Intensity, distances and an owner's verdicts, against floating point and brute force."""

import math
from functools import cache, reduce
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import Geod

from foreshock.fleet import wire
from foreshock.fleet.sources import core_sources, read_sources
from foreshock.fleet.wire import c_codec, messages
from foreshock_codegen import zones as md
from foreshock_codegen.native import load_library

pytestmark = pytest.mark.native

GEOD = Geod(ellps="WGS84")
CENTRES = [(0.0, 179.95), (35.0, -117.0), (-70.0, 20.0), (89.5, 0.0)]
RADIUS_M = 10_000
quickly = settings(max_examples=150, derandomize=True, deadline=None)

_INTENSITY = """
uint8_t fs_intensity_of(uint32_t horizontal_ug);
uint32_t fs_expected_peak_ug(uint32_t vertical_ug, uint32_t horizontal_ug);
"""


@cache
def probe():
    circles = (
        md.DistanceFrom(md.Point(*centre)).lower_than(RADIUS_M, md.Result(str(index)))
        for index, centre in enumerate(CENTRES)
    )
    router = md.compile_router(reduce(md.Many.branch, circles, md.Many()), "c-mcu", 0.05)
    generated = {f"generated/{k}": v for k, v in (c_codec.generate_c() | router.files).items()}
    core = {k: v for k, v in core_sources().items() if k.startswith(("alert/", "base/"))}
    own = read_sources(Path(__file__).parent)
    return load_library(core | generated | own, own["probe.h"] + _INTENSITY)


def e7(*degrees):
    return [round(each * 1e7) for each in degrees]


def away(lat, lon, bearing, metres):
    lon, lat, _ = GEOD.fwd(lon, lat, bearing, metres)
    return lat, lon


class Owner:
    def __init__(self, wanted=3, boot_ms=100_000):
        self.wanted, self.boot_ms = wanted, boot_ms
        self.tally = probe().ffi.new("uint32_t[]", probe().lib.probe_tally_size() // 4)

    def vote(self, station, km, picked_s, intensity=50, *, rising_s=0, at_s=None, zone=0):
        """From a station so far north of the equator. Returns what is then announced."""
        at_s = picked_s + rising_s if at_s is None else at_s
        pick = messages.ZonePick(
            *(zone, station.to_bytes(16), 0),
            intensity=intensity,
            age_ms=round((at_s - picked_s) * 1000),
            rising_ms=round(rising_s * 1000),
            lat_e7=round(km / 111.2 * 1e7),
        )
        frame = wire.encode(pick.station, pick)
        now_ms = (self.boot_ms + round(at_s * 1000)) % 2**32
        return probe().lib.probe_vote(self.tally, frame, len(frame), self.wanted, now_ms)


def test_intensity_is_wordens_rounded_down():
    for micro_g in np.geomspace(1420, 8e6, 3000):
        log_gal = math.log10(micro_g * 980.665e-6)
        expected = min(10, max(1.78 + 1.55 * log_gal, -1.60 + 3.70 * log_gal))
        assert -0.004 < expected - probe().lib.fs_intensity_of(round(micro_g)) / 10 < 0.104
    assert [probe().lib.fs_intensity_of(ug) for ug in (0, 1400, 2**32 - 1)] == [10, 10, 100]


def test_only_mostly_vertical_motion_is_scaled_up():
    assert probe().lib.fs_expected_peak_ug(1000, 400) == pytest.approx(1000 * 10**0.5, rel=0.001)
    assert probe().lib.fs_expected_peak_ug(1000, 2000) == 2000


@quickly
@given(st.floats(-80, 80), st.floats(-180, 180), st.floats(0, 360), st.floats(0, 300))
def test_the_window_is_the_distance_at_3_km_a_second(lat, lon, bearing, km):
    places = e7(lat, lon, *away(lat, lon, bearing, km * 1000))
    assert probe().lib.probe_wave(*places, max(0, round((km * 0.97 - 1.5) / 3 * 1000)))
    assert not probe().lib.probe_wave(*places, round((km * 1.03 + 2.5) / 3 * 1000))


@quickly
@given(st.integers(0, len(CENTRES) - 1), st.floats(0, 360), st.integers(1000, 200_000))
def test_a_station_within_the_margin_counts_for_a_zone(zone, bearing, margin_m):
    def zones_at(metres):
        found = probe().ffi.new("uint16_t[8]")
        place = e7(*away(*CENTRES[zone], bearing, metres))
        return list(found[0 : probe().lib.probe_zones(*place, margin_m, found)])

    assert zones_at(0) == [zone]
    assert zone in zones_at(RADIUS_M + 0.99 * margin_m)
    if abs(CENTRES[zone][0]) < 80:
        assert zones_at(2 * RADIUS_M + 1.7 * margin_m) == [messages.NO_ZONE]


@pytest.mark.parametrize("boot_ms", [0, 2**31 - 1500, 2**32 - 1500])
def test_the_kth_station_confirms_and_repeats_count_once(boot_ms):
    owner = Owner(boot_ms=boot_ms)
    assert [owner.vote(1, 0, 0, at_s=at_s) for at_s in (0, 0.1, 0.2)] == [0, 0, 0]
    assert owner.vote(2, 10, 1, 70) == 0
    assert owner.vote(3, 20, 2, 45) == 45
    assert owner.vote(3, 20, 2, 45, at_s=3) == 0
    assert owner.vote(3, 20, 2, 90, rising_s=2) == 50


def test_picks_too_far_apart_for_their_distance_confirm_nothing():
    owner = Owner()
    assert [owner.vote(n, 2 * n, 3 * n) for n in range(8)] == [0] * 8
    owner = Owner()
    assert [owner.vote(n, 10 * n, 3 * n) for n in range(3)] == [0, 0, 50]


def test_votes_for_different_zones_do_not_add_up():
    owner = Owner()
    assert [owner.vote(n, n, 0, zone=n % 2) for n in range(5)] == [0, 0, 0, 0, 50]


def test_a_strong_stray_vote_hides_nothing():
    owner = Owner()
    owner.vote(9, 0, 0, 100)
    assert [owner.vote(1, 1, 8), owner.vote(2, 2, 8), owner.vote(3, 30, 9)] == [0, 0, 50]


def test_a_late_pick_of_the_s_wave_agrees_with_shaking_that_grew():
    owner = Owner()
    owner.vote(1, 0, 0, rising_s=9)
    owner.vote(2, 1, 0, rising_s=9)
    assert owner.vote(3, 2, 9) == 50


def test_a_crowd_of_faint_votes_pushes_out_no_strong_one_nor_another_zones():
    owner = Owner()
    for station in (1, 2):
        owner.vote(station, 0, 0, 60)
        owner.vote(10 + station, 0, 0, 20, zone=1)
    for station in range(100, 140):
        owner.vote(station, 0, 0.1, 30)
    assert owner.vote(3, 0, 0.5, 60) == 60
    assert owner.vote(13, 0, 0.5, 20, zone=1) == 20


def test_a_weaker_aftershock_is_announced_too():
    owner = Owner()
    assert [owner.vote(n, n, 0, 80) for n in range(3)] == [0, 0, 80]
    assert [owner.vote(n, n, 15, 40) for n in range(3)] == [0, 0, 40]


@quickly
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(1, 9)), max_size=12))
def test_the_verdict_is_that_of_the_best_three_that_all_agree(votes):
    """Stations stand 6.5 km apart and pick 1.9 s apart, so no pair is near the window's edge."""

    def agree(a, b):
        return 1.9 * abs(a[1] - b[1]) <= 1 + 6.5 * abs(a[0] - b[0]) / 3

    owner = Owner()
    told = [
        owner.vote(station, 6.5 * place, 1.9 * time, 10 * degree, at_s=10)
        for station, (place, time, degree) in enumerate(votes)
    ]
    agreed = [
        10 * min(vote[2] for vote in three)
        for three in combinations(votes, 3)
        if all(agree(*pair) for pair in combinations(three, 2))
    ]
    assert max(told, default=0) == max(agreed, default=0)
