"""Commands to simulated nodes on a real broker."""

from dataclasses import replace
from functools import partial

import pytest

from foreshock.fleet import build, commands, rotation
from foreshock.fleet.commands import Result, change
from foreshock.fleet.fleet import Fleet
from foreshock.fleet.keys import keys_of
from foreshock.fleet.wire import WireError, messages
from tests.boards.commanded import take_command
from tests.firmware.network import open_network
from tests.firmware.support import starter_fleet

pytestmark = pytest.mark.native

FAR_AWAY = (-33.5, -70.5)


@pytest.fixture
def network(tmp_path):
    with open_network(Fleet(starter_fleet().spec, tmp_path / "fleet.toml")) as network:
        take_command(network)
        yield network


def ask(network, node, command):
    return network.commander.ask(network.names[node], command)


def pins(network):
    return [network.nodes.alert(node) for node in range(len(network.names))]


def drill(network, zone, intensity=10):
    """The pins during the drill; they must all have fallen after it."""
    [result] = network.commander.ask_anyone(commands.drill(zone, intensity, 2)).values()
    assert result == Result.DONE
    network.run(1)
    during = pins(network)
    network.run(2)
    assert not any(pins(network))
    return during


def members(network, label):
    return [label in network.fleet.zones_of(name) for name in network.names]


def widest_zone(network):
    labels = build.compile_zones(network.fleet).labels
    label = max(labels, key=lambda each: sum(members(network, each)))
    return labels.index(label), members(network, label)


def test_a_drill_raises_the_pins_of_its_zone_if_it_passes_their_threshold(network):
    for zone, label in enumerate(build.compile_zones(network.fleet).labels):
        assert drill(network, zone) == members(network, label)
    zone, inside = widest_zone(network)
    assert not any(drill(network, zone, intensity=1))
    first = inside.index(True)
    assert ask(network, first, change(alert_intensity=10)) == Result.DONE
    assert drill(network, zone, intensity=1) == [node == first for node in range(len(inside))]
    assert ask(network, 0, commands.drill(999, 5, 1)) == Result.REFUSED


def test_a_moved_node_changes_zones_and_remembers_it_after_a_power_cut(network):
    zone, inside = widest_zone(network)
    moved = inside.index(True)
    inside[moved] = False
    assert ask(network, moved, commands.move(*FAR_AWAY)) == Result.DONE
    network.run(3)
    assert drill(network, zone) == inside
    assert drill(network, messages.NO_ZONE)[moved]
    network.nodes.power_off(moved)
    assert ask(network, moved, change()) == Result.SILENT
    network.nodes.power_on(moved)
    network.heard.clear()
    network.run(12)
    health = network.health()[moved]
    assert (health.lat_e7 / 1e7, health.lon_e7 / 1e7) == FAR_AWAY


def test_a_node_leaves_the_ring_until_it_is_restarted(network):
    others = len(network.names) - 1
    assert ask(network, 0, messages.Leave) == Result.DONE
    network.run(11)
    assert [health.leaves for health in network.health()[1:]] == [others - 1] * others
    zone, inside = widest_zone(network)
    assert drill(network, zone) == [False, *inside[1:]]
    assert ask(network, 0, messages.Restart) == Result.RESTARTING
    network.run(15)
    assert {health.leaves for health in network.health()} == {others}


def test_a_recorded_command_is_not_obeyed_again_even_after_a_reset(network):
    recorded = network.client.subscribe([network.topics.inbox(network.ids[0])], qos=0).inbox
    assert ask(network, 0, commands.move(1, 1)) == Result.DONE
    payloads = [message.payload for message in recorded]
    assert ask(network, 0, commands.move(2, 2)) == Result.DONE
    for _ in range(2):
        network.heard.clear()
        for payload in payloads:
            network.send(0, payload)
        network.run(11)
        assert {each.result for _, each in network.of_kind(messages.Receipt)} == {
            Result.WRONG_TICKET
        }
        assert network.health()[0].lat_e7 == 2e7
        network.nodes.reset(0)
        network.run(3)


def test_a_command_whose_receipt_is_lost_is_obeyed_once(network):
    assert ask(network, 0, change()) == Result.DONE
    ticket = network.of_kind(messages.Receipt)[-1][1].ticket
    network.heard.clear()
    for _ in range(2):
        network.send(0, network.sealer.seal(network.ids[0], messages.Leave(7, ticket)))
        network.run(0.2)
    receipts = [receipt for _, receipt in network.of_kind(messages.Receipt)]
    assert receipts == [messages.Receipt(7, ticket + 1, Result.DONE)] * 2


def test_unsound_changes_are_refused_whole_and_others_may_take_a_restart(network):
    before = network.health()[0].lat_e7
    for unsound in (
        change(lat_e7=900_000_001),
        change(lat_e7=5, sta_ms=0),
        change(lat_e7=5, fleet_key=b"short"),
        change(lat_e7=5, node_key=b""),
        *(partial(messages.Change, values=bad) for bad in (b"\x02\x00", b"\xf0", b"\x01\x21")),
    ):
        assert ask(network, 0, unsound) == Result.REFUSED
    assert ask(network, 0, change(sta_ms=400)) == Result.RESTARTING
    network.run(12)
    assert ask(network, 0, change(sta_ms=400)) == Result.DONE
    assert network.of_kind(messages.Receipt)[-1][1].ticket >> 32 == 2
    assert network.health()[0].lat_e7 == before


def test_a_change_must_name_settings_and_fit_a_command():
    with pytest.raises(WireError, match="no setting 'colour'"):
        change(colour=1)
    with pytest.raises(WireError, match="holds 100"):
        change(fleet_key=bytes(32), previous_key=bytes(32), node_key=bytes(32))


def ignore_strangers(network):
    """The network's listener would raise on a frame under a dropped key."""
    sealer_open, hear = network.sealer.open, network._hear

    def open_or_none(payload):
        try:
            return sealer_open(payload)
        except WireError:
            return None

    network.sealer.open = open_or_none
    network._hear = lambda frame: frame and hear(frame)


def heard_from(network, seconds=11):
    network.heard.clear()
    network.run(seconds)
    senders = dict(network.of_kind(messages.Health))
    return [node for node, sender in enumerate(network.ids) if sender in senders]


def test_a_rotation_drops_no_frame_and_shows_no_key(network):
    old, traffic = keys_of(network.fleet), network.client.subscribe(["#"], qos=0).inbox
    for done in rotation.rotate(network.commander):
        assert not done.failures
        network.run(3)
    new = keys_of(network.fleet)
    assert new.fleet_key != old.fleet_key
    assert new == replace(old, fleet_key=new.fleet_key)
    assert not any(new.fleet_key[:8] in message.payload for message in traffic)
    assert len(heard_from(network)) == len(network.names)
    assert {health.forged for health in network.health()} == {0}


def test_a_rotation_waits_for_a_silent_node_and_shuts_out_a_revoked_one(network):
    ignore_strangers(network)
    stolen, asleep = network.names[:2]
    network.nodes.power_off(1)
    [stopped] = rotation.rotate(network.commander, [stolen])
    assert stopped.failures == {asleep: Result.SILENT}
    assert stolen not in stopped.results
    announced = keys_of(network.fleet).previous_key
    network.nodes.power_on(1)
    network.run(3)
    assert [done.failures for done in rotation.rotate(network.commander)] == [{}] * 3
    assert keys_of(network.fleet).fleet_key == announced
    network.nodes.reset(2)
    assert heard_from(network, 45) == list(range(1, len(network.names)))
    leaves = {health.leaves for _, health in network.of_kind(messages.Health)[-3:]}
    assert leaves == {len(network.names) - 2}


def test_a_node_that_a_forced_rotation_left_behind_can_be_brought_back(network):
    ignore_strangers(network)
    network.nodes.power_off(0)
    assert len(list(rotation.rotate(network.commander, force=True))) == 3
    network.nodes.power_on(0)
    assert 0 not in heard_from(network)
    results = rotation.send_keys(network.commander, keys_of(network.fleet), network.names[:1])
    assert list(results.values()) == [Result.DONE]
    assert 0 in heard_from(network)


def test_a_key_that_was_announced_to_a_node_since_revoked_is_not_used(network):
    next(rotation.rotate(network.commander))
    announced = keys_of(network.fleet).previous_key
    ignore_strangers(network)
    list(rotation.rotate(network.commander, network.names[:1]))
    assert keys_of(network.fleet).fleet_key != announced
