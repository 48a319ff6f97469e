"""One node against Mosquitto."""

import time

import numpy as np
import pytest

from foreshock.fleet import wire
from foreshock.fleet.keys import Keyring
from foreshock.fleet.wire import messages
from tests.firmware.network import EPOCH_MS, open_network, shaking
from tests.firmware.support import starter_fleet

pytestmark = pytest.mark.native


def lone(name="school"):
    fleet = starter_fleet()
    return fleet.moved_to([station for station in fleet.stations if station.id == name])


@pytest.fixture
def network():
    with open_network(lone()) as network:
        yield network


@pytest.mark.parametrize("boot_ms", [0, 2**32 - 9000, 2**31 - 9000])
def test_a_shake_gives_a_pick_in_utc_and_then_its_peaks(boot_ms):
    with open_network(lone(), boot_ms) as network:
        network.nodes.feed(0, shaking(30, 10))
        network.run(30)
    [(_, pick)] = network.of_kind(messages.Pick)
    assert abs(pick.time_ms - EPOCH_MS - 10_000) <= pick.clock_error_ms < 40
    assert (pick.lat_e7, pick.lon_e7) == (423_500_000, 134_000_000)
    reports = [report for _, report in network.of_kind(messages.Shaking)]
    assert {report.pick_time_ms for report in reports} == {pick.time_ms}
    assert reports[-1].acceleration_ug == pytest.approx(50_000, rel=0.1)
    assert network.health()[0].dropped == 0


@pytest.mark.parametrize("name", list(starter_fleet().spec.nodes))
def test_a_pick_is_routed_to_the_zones_that_the_interpreter_gives(name):
    with open_network(lone(name)) as network:
        network.nodes.feed(0, shaking(9, 8))
        network.run(9)
    labels = sorted(network.fleet.spec.zones)
    [(_, pick)] = network.of_kind(messages.Pick)
    assert [labels[zone] for zone in pick.zones] == network.fleet.zones_of(name)
    assert tuple(each.zone for _, each in network.of_kind(messages.ZonePick)) == pick.zones


def test_a_pick_made_before_the_clock_is_set_is_sent_later_with_its_true_time(network):
    network.nodes.feed(0, shaking(40, 10))
    network.tells_time = False
    network.run(15)
    assert network.pick_times_s() == []
    network.tells_time = True
    network.run(20)
    assert network.pick_times_s() == pytest.approx([10], abs=0.03)


def test_picks_outlast_a_dead_line(network):
    network.nodes.feed(0, shaking(150, 10, 70))
    network.run(9)
    network.unplugged = {0}
    network.run(80)
    network.unplugged = set()
    network.run(60)
    assert network.pick_times_s() == pytest.approx([10, 70], abs=0.03)


def test_an_idle_node_stays_in_one_session(network):
    network.run(300)
    # A new session would ask the time in a quick burst again.
    asked_ms = [request.local_ms for _, request in network.of_kind(messages.TimeRequest)]
    assert np.diff(asked_ms)[6:].min() >= 16_000


def test_bytes_may_arrive_one_at_a_time(network):
    line = bytearray()

    def trickle(downlink):
        line.extend(downlink)
        return bytes([line.pop(0)]) if line else b""

    network.tamper = trickle
    network.nodes.feed(0, shaking(40, 30))
    network.run(40)
    assert len(network.pick_times_s()) == 1
    assert network.health()[0].malformed == 0


def test_an_oversized_retained_message_is_counted_and_stepped_over(network):
    network.send(0, bytes(5000), retain=True)
    network.nodes.feed(0, shaking(25, 10))
    network.run(25)
    assert network.health()[0].malformed == 1
    assert len(network.pick_times_s()) == 1


def test_frames_that_make_no_sense_are_counted(network):
    network.run(1)
    for payload in (b"", b"\x02\x11" + bytes(40), b"\x01\xff" + bytes(40), b"\x01\x22" + bytes(17)):
        network.send(0, payload)
    network.run(11)
    assert (network.health()[0].malformed, network.health()[0].forged) == (3, 1)


@pytest.mark.parametrize("seed", range(8))
def test_a_node_recovers_from_noise_on_the_line(network, seed):
    rng = np.random.default_rng(seed)
    network.nodes.feed(0, shaking(130, 100))
    network.run(2)
    network.tamper = lambda downlink: downlink + rng.bytes(rng.integers(0, 50))
    network.run(3)
    network.tamper = lambda downlink: downlink
    network.run(120)
    assert network.pick_times_s() == pytest.approx([100], abs=0.03)


def test_the_bridge_finds_a_connect_after_half_a_packet(network):
    network.bridge.forward([b"\x30\x7f\x00\x05half"])
    network.run(1)
    assert network.of_kind(messages.Health)


def test_a_replayed_or_forged_time_is_counted_and_does_not_move_the_clock(network):
    network.nodes.feed(0, shaking(25, 15))
    network.run(1)
    request = next(each for each in network.heard if type(each.message) is messages.TimeRequest)
    wrong = messages.TimeReply(9000, EPOCH_MS + 3_600_000)
    network.run(8)
    network.send(0, network.sealer.answer(request, wrong))
    network.send(0, wire.Sealer(Keyring()).answer(request, wrong))
    network.run(16)
    assert (network.health()[0].stale, network.health()[0].forged) == (1, 1)
    assert network.pick_times_s() == pytest.approx([15], abs=0.03)


def test_the_broker_publishes_an_authentic_will(network):
    network.run(1)
    wills = network.client.subscribe([network.topics.reports_of(network.ids[0]) + "gone"], qos=0)
    network.client.sync()
    network.bridge.cut(0, 0)
    deadline = time.monotonic() + 60
    while not wills.inbox and time.monotonic() < deadline:
        network.client.sync()
    will = network.sealer.open(wills.inbox.popleft().payload)
    assert (will.sender, will.message) == (network.ids[0], messages.Gone())
