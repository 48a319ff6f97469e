"""The clock's bound, against simulated true time."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.clock.support import EPOCH_MS, Clock

pytestmark = pytest.mark.native

HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS
boots = st.sampled_from([0, 2**31 - 5000, 2**32 - 5000]) | st.integers(0, 2**32 - 1)
delays = st.sampled_from([0, 0.3, 20, 2400]) | st.floats(0, 100)
waits = st.sampled_from([0, 500, 256_000, HOUR_MS, DAY_MS]) | st.floats(0, 600_000)
warmth = st.sampled_from([-24.9, 24.9]) | st.floats(-24.9, 24.9)
peer_errors = st.sampled_from([0, 0, 3, 5000])
rounds = st.tuples(delays, delays, peer_errors, st.sampled_from([-1, 0, 1]), warmth, waits)


def follow(clock, duration_ms, rng):
    """Asks on the node's own schedule over a jittery link; yields just before each request."""
    lib, asking = clock.lib, clock.ffi.new("fs_asking *")
    lib.fs_asking_start(asking, clock.local.now)
    until_ms = clock.local.true_ms + duration_ms
    while clock.local.true_ms < until_ms:
        if lib.fs_asking_next(asking, clock.state, clock.local.now) == lib.FS_ASK_GATEWAY:
            if was_set := clock.state.is_set:
                yield
            result = clock.ask(rng.uniform(10, 30), rng.uniform(10, 30))
            lib.fs_asking_answered(asking)
            if was_set and result == lib.FS_FIX_STEPPED:
                lib.fs_asking_start(asking, clock.local.now)
        clock.wait(max(1, (asking.gateway_ms - clock.local.now) % 2**32))


@settings(max_examples=400)
@given(st.floats(-370, 370), boots, st.lists(rounds, min_size=1, max_size=30))
def test_the_truth_stays_within_the_stated_error(ppm, boot_ms, rounds):
    clock = Clock(ppm, boot_ms)
    for up_ms, down_ms, error_ms, side, warmth_ppm, wait_ms in rounds:
        was_set = clock.state.is_set
        result = clock.ask(up_ms, down_ms, side * error_ms, error_ms)
        assert was_set != (result == clock.lib.FS_FIX_STEPPED)
        assert clock.is_honest
        clock.local.ppm = ppm + warmth_ppm
        clock.wait(wait_ms)
        assert clock.is_honest


@pytest.mark.parametrize("ppm", [-350, 0, 20, 350])
def test_drift_is_measured_and_carries_the_clock_through_an_outage(ppm):
    clock = Clock(ppm)
    errors = [clock.error_ms for _ in follow(clock, 2 * HOUR_MS, random.Random(1))]
    assert max(errors) < 60
    assert clock.gain_ppm == pytest.approx(ppm, abs=5)
    clock.wait(HOUR_MS)
    assert abs(clock.off_by_ms) < 25
    assert clock.error_ms < 300
    settled = sum(1 for _ in follow(clock, 10 * HOUR_MS, random.Random(2)))
    assert 2 * settled / 36_000 < 0.01


@pytest.mark.parametrize("ppm", [-20_000, 3000, 10_000])
def test_an_rc_oscillator_is_found_out_and_then_followed(ppm):
    clock = Clock(ppm)
    for _ in follow(clock, 12 * HOUR_MS, random.Random(3)):
        assert clock.is_honest or clock.local.true_ms < 120_000
    assert clock.gain_ppm == pytest.approx(ppm, rel=0.025)
    assert clock.error_ms < 60


def test_a_year_alone_crosses_the_counters_wrap():
    clock = Clock(100, 2**32 - 1000)
    clock.ask(20, 20)
    for _ in range(2 * 365):
        clock.wait(DAY_MS / 2)
        assert clock.is_honest
    clock.ask(20, 20)
    assert abs(clock.off_by_ms) <= clock.error_ms < 30


def test_a_moment_before_the_last_fix_is_dated_honestly():
    clock = Clock(-390)
    then, then_utc_ms = clock.local.now, clock.local.utc_ms
    clock.wait(HOUR_MS)
    clock.ask(5, 5)
    off_by_ms = clock.lib.fs_clock_utc(clock.state, then) - then_utc_ms
    assert 1000 < abs(off_by_ms) <= clock.lib.fs_clock_error(clock.state, then)


@pytest.mark.parametrize("step_ms", [-DAY_MS, -1000, 1000])
def test_a_contradiction_is_believed_only_from_a_younger_time(step_ms):
    clock = Clock()
    clock.ask(20, 20)
    clock.wait(60_000)
    assert clock.ask(20, 20, step_ms, age_ms=120_000) == clock.lib.FS_FIX_IGNORED
    assert clock.ask(20, 20, step_ms, age_ms=30_000) == clock.lib.FS_FIX_STEPPED
    assert clock.off_by_ms == pytest.approx(step_ms, abs=2)


def test_two_peers_that_echo_each_other_gain_no_confidence():
    pair = Clock(390), Clock(390)
    for clock in pair:
        clock.ask(40, 0)
    for turn in range(200):
        asker, teller = pair[turn % 2], pair[1 - turn % 2]
        for clock in pair:
            clock.wait(80_000)
        asker.ask(0, 0, teller.off_by_ms, teller.error_ms + 1)
        assert asker.is_honest
    assert min(clock.error_ms for clock in pair) >= 200 * 80_000 * 400e-6


@pytest.mark.parametrize(
    ("utc_ms", "ago_ms", "error_ms"),
    [
        (-1, 10, 0),
        (2**63 - 1, 10, 0),
        (EPOCH_MS, 5001, 0),
        (EPOCH_MS, -1, 0),
        (EPOCH_MS, 10, 2**32 - 1),
    ],
)
def test_an_impossible_answer_is_ignored(utc_ms, ago_ms, error_ms):
    clock = Clock()
    clock.lib.fs_clock_take_answer(clock.state, (utc_ms, 10_000 - ago_ms, error_ms), 0, 10_000)
    assert not clock.state.is_set


@given(st.floats(-0.03, 0.03), boots, st.booleans())
@settings(max_examples=8)
def test_the_sensors_rate_is_measured_in_true_time(excess, boot_ms, has_gap):
    rng, rate_hz = random.Random(4), 125 * (1 + excess)
    clock = Clock(-20_000, boot_ms)
    for _ in follow(clock, HOUR_MS, rng):
        pass
    cadence = clock.ffi.new("fs_cadence *")
    clock.lib.fs_cadence_init(cadence, 125)
    for sample in range(9000):
        clock.local.wait(1000 / rate_hz + (500 if has_gap and sample == 1000 else 0))
        at_ms = (clock.local.now + rng.randint(-4, 4)) % 2**32
        clock.lib.fs_cadence_sample(cadence, clock.state, at_ms)
    assert cadence.rate_mhz / 1000 == pytest.approx(rate_hz, rel=3e-4)
