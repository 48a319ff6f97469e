import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from obspy.signal.trigger import recursive_sta_lta, trigger_onset
from scipy import signal

from tests.firmware.support import node_settings, probe

pytestmark = pytest.mark.native

RATE = 125
GRAVITY = (0, 0, 1_000_000)


def detect(micro_g, times_ms=None):
    """Columns: pick, level, peak acceleration, peak velocity."""
    core, block = probe(), node_settings("school")
    times_ms = np.arange(len(micro_g)) * 8 if times_ms is None else times_ms
    rows = np.c_[times_ms, np.rint(micro_g)].astype(np.int64).astype(np.int32)
    found = np.zeros_like(rows)
    rows_in, found_out = (core.ffi.from_buffer("int32_t[]", each) for each in (rows, found))
    core.lib.probe_detect(block, len(block), rows_in, len(rows), found_out)
    return found


def picks_s(micro_g, times_ms=None):
    return (np.flatnonzero(detect(micro_g, times_ms)[:, 0]) / RATE).tolist()


def noise(seconds, seed=0, size=140):
    return np.random.default_rng(seed).normal(GRAVITY, size, (int(seconds * RATE), 3))


def burst(seconds, at_s, size, hz=5.0, decay_s=3.0):
    since = np.clip(np.arange(int(seconds * RATE)) / RATE - at_s, 0, None)
    return (size * np.sin(2 * np.pi * hz * since) * np.exp(-since / decay_s))[:, None]


def highpass(samples, hz):
    return signal.sosfilt(signal.butter(2, hz, "high", fs=RATE, output="sos"), samples, axis=0)


@given(st.integers(0, 1000), st.floats(1e3, 1e6), st.floats(2, 20))
def test_a_pick_is_where_obspy_puts_it(seed, size, hz):
    motion = noise(70, seed) + burst(70, 50, size, hz)
    ratio = recursive_sta_lta(highpass(motion[:, 2] - GRAVITY[2], 1), RATE // 2, 10 * RATE)
    expected = trigger_onset(ratio, 4.0, 1.5)[:, 0] / RATE
    assert picks_s(motion) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("hz", [0.5, 1, 3, 10])
def test_peaks_agree_with_a_floating_point_filter(hz):
    motion = burst(30, 5, 200_000, hz) * (1, 0.5, 0)
    filtered = highpass(motion[:, 0], 0.2)
    velocity_um_s = np.cumsum(filtered) / RATE * 9.80665
    *_, acceleration, velocity = detect(motion + GRAVITY)[-1]
    assert acceleration == pytest.approx(np.abs(filtered).max(), rel=0.02)
    assert velocity == pytest.approx(np.abs(velocity_um_s).max(), rel=0.02)


@pytest.mark.parametrize("size", [50, 10_000, 1_500_000])
def test_the_level_is_the_logarithm_of_the_peak(size):
    levels = detect(burst(10, 0, size, hz=9, decay_s=1e9) * (0.6, 0, 0.8) + GRAVITY)[:, 1]
    levels = levels[levels >= 0]
    assert len(levels) == 39
    assert levels[-10:] == pytest.approx(256 * np.log2(size), abs=20)


def test_an_hour_of_noise_never_triggers():
    assert picks_s(noise(3600)) == []


def test_a_gap_never_triggers_though_the_offset_changes():
    times_ms = np.r_[0:30_000:8, 90_000:120_000:8]
    assert picks_s(np.r_[noise(30), noise(30, seed=1) + 20_000], times_ms) == []


def test_a_flat_line_in_the_noise_never_triggers():
    assert picks_s(np.r_[noise(30), np.tile(GRAVITY, (60 * RATE, 1)), noise(30, seed=1)]) == []


def test_one_count_after_constant_counts_never_triggers_but_an_earthquake_does():
    motion = np.tile(GRAVITY, (90 * RATE, 1)).astype(float)
    motion[30 * RATE :] += 4
    assert picks_s(motion + burst(90, 60, 2000)) == pytest.approx([60], abs=0.05)


def test_a_faint_event_is_still_picked_long_after_strong_shaking():
    motion = noise(600) + burst(600, 20, 1_900_000) + burst(600, 500, 1500)
    assert picks_s(motion) == pytest.approx([20, 500], abs=0.1)


def test_a_mainshock_is_picked_while_its_foreshock_holds_the_trigger():
    motion = noise(60) + burst(60, 30, 2000, decay_s=30) + burst(60, 34, 100_000)
    assert picks_s(motion) == pytest.approx([30, 34], abs=0.1)


def test_an_s_wave_that_the_vertical_hardly_shows_is_picked():
    p_wave, s_wave = burst(70, 30, 3000) * (0.3, 0.3, 1), burst(70, 50, 8000) * (1, 1, 0.02)
    motion = noise(70) + p_wave + s_wave
    assert picks_s(motion) == pytest.approx([30, 50], abs=0.1)


def test_the_millisecond_counter_may_wrap():
    motion = noise(40) + burst(40, 30, 5000)
    wrapping = np.arange(len(motion)) * 8 + 2**32 - 29_000
    assert (detect(motion, wrapping) == detect(motion)).all()


@pytest.mark.parametrize("half_period", [1, 2, 31, 62, 312, 1000])
def test_the_largest_square_wave_overflows_nothing(half_period):
    wave = np.where(np.arange(60 * RATE) // half_period % 2, 2**31 - 1, -(2**31))
    found = detect(np.tile(wave[:, None], 3))
    assert 8e6 <= found[-1, 2] < 3e7
    assert (np.diff(found[:, 2:], axis=0) >= 0).all()
    assert found[:, 1].max() < 256 * 26
