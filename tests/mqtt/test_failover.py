"""Whole nodes, two bridged Mosquittos with passwords, and the gateway: no pick is lost."""

import math
from contextlib import ExitStack, contextmanager, nullcontext

import numpy as np
import pytest

from foreshock.clock import VirtualClock
from foreshock.emulate.nodes import SAMPLE_RATE_HZ
from foreshock.fleet.brokers import brokers_of
from foreshock.replay.lockstep import shaking
from foreshock.replay.progress import Progress
from foreshock.replay.rig import open_rig
from tests.mqtt.rig import fleet_broker, fleet_with_brokers, wait_for

START = 1_700_000_000


class Run:
    def __init__(self, fleet):
        self.fleet, self.rig = fleet, None
        self._running = [ExitStack() for _ in fleet.spec.brokers]

    def start(self, broker):
        self._running[broker].enter_context(fleet_broker(self.fleet, broker))

    def kill(self, broker):
        self._running[broker].close()

    def until(self, seconds):
        max(self.rig.run(seconds))

    def until_true(self, done):
        assert any(done() for _ in self.rig.run(400))

    def await_gateway(self):
        """It reconnects on the wall clock, which the virtual one far outruns."""
        connection = self.rig.lockstep.gateway.connection
        wait_for(lambda: connection.connected_to_all, lambda: connection.poll(0.02))
        connection.sync()

    @property
    def bridge(self):
        return self.rig.lockstep.bridge

    def picks_s(self):
        """By node, when the gateway takes it to have been shaken."""
        return [
            sorted(
                round(p.time_ms / 1000 - START) for by, p in self.rig.journal.picks if by == name
            )
            for name in self.fleet.spec.nodes
        ]

    def health(self):
        return [self.rig.journal.health[name] for name in self.fleet.spec.nodes]


def jolts(sizes):
    """Half a second of 5 Hz at each of those times, of that size in m/s²."""

    def motion(node, first, count):
        times = (first + np.arange(count)) / SAMPLE_RATE_HZ
        rows = np.random.default_rng([node, first]).normal(0, 1e-3, (count, 3))
        for start, size in sizes.items():
            during = (times >= start) & (times < start + 0.5)
            rows[during] += size * np.cos(10 * np.pi * (times[during, None] - start))
        return rows

    return motion


@contextmanager
def running(emulator, sizes, nodes, brokers=2):
    fleet = fleet_with_brokers(brokers)
    run = Run(fleet := fleet.moved_to(fleet.stations[:nodes]))
    with ExitStack() as stack:
        for broker in range(brokers):
            stack.callback(run.kill, broker)
            run.start(broker)
        run.rig = stack.enter_context(
            open_rig(
                fleet,
                emulator,
                broker=nullcontext(brokers_of(fleet)),
                clock=VirtualClock(START),
                feed=shaking(jolts(sizes), nodes),
                progress=Progress(),
            )
        )
        yield run


@pytest.mark.parametrize(
    "emulator",
    [
        pytest.param("sim", marks=pytest.mark.native),
        pytest.param("renode", marks=[pytest.mark.renode, pytest.mark.long]),
    ],
)
def test_no_pick_is_lost_when_half_the_fleet_and_then_all_of_it_loses_the_first_broker(emulator):
    with running(emulator, {6: 0.02, 12: 0.5}, nodes=2) as run:
        run.until(5.9)
        assert run.bridge.brokers_in_use() == [0, 0]
        run.bridge.cut(0, 0)
        run.until(6.5)
        assert run.picks_s() == [[], [6]]
        run.until(11.9)
        assert run.bridge.brokers_in_use() == [1, 0]
        assert run.picks_s() == [[6], [6]]

        # The first broker now acknowledges picks that it will never pass on.
        deaf = run.rig.lockstep.gateway.connection._links[0]
        deaf.abandon()
        deaf._retry_at = math.inf
        run.until(12.3)
        assert run.picks_s() == [[6, 12], [6]]
        run.kill(0)
        run.until(12.8)
        assert run.bridge.brokers_in_use() == [1, 1]
        assert run.picks_s() == [[6, 12], [6, 12]]


@pytest.mark.native
def test_nodes_on_two_brokers_form_one_ring_and_return_to_the_first():
    with running("sim", {}, nodes=4) as run:
        for node in (0, 1):
            run.bridge.cut(node, 0)
        run.until(12)
        run.until_true(lambda: [health.leaves for health in run.health()] == [3] * 4)
        assert run.bridge.brokers_in_use()[2:] == [0, 0]
        for node in (0, 1):
            run.bridge.mend(node, 0)
        run.until_true(lambda: run.bridge.brokers_in_use() == [0] * 4)


@pytest.mark.native
def test_a_pick_survives_a_restarted_broker_that_the_node_finds_before_the_gateway_does():
    with running("sim", {8: 0.5}, nodes=1, brokers=1) as run:
        run.until(7)
        [link] = run.rig.lockstep.gateway.connection._links
        link._retry_at = math.inf
        run.kill(0)
        run.until(9)
        run.start(0)
        run.until(20)
        assert (run.bridge.brokers_in_use(), run.picks_s()) == ([0], [[]])
        link._retry_at = 0
        run.await_gateway()
        run.until(42)
        assert run.picks_s() == [[8]]


@pytest.mark.native
def test_a_long_outage_keeps_the_first_and_last_picks_and_counts_the_rest():
    starts = range(10, 300, 20)  # More than the outbox and the four places behind it hold.
    with running("sim", dict.fromkeys(starts, 0.02), nodes=1, brokers=1) as run:
        run.until(7)
        run.bridge.cut(0, 0)
        run.until(300)
        run.bridge.mend(0, 0)
        run.until(365)
        [picks], [health] = run.picks_s(), run.health()
    assert health.picks == len(starts)
    assert picks[:3] + picks[-4:] == [*starts[:3], *starts[-4:]]
    assert 0 < len(starts) - len(picks) <= health.dropped
