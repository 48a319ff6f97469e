"""Tags and keys. The oracle is hashlib, directly and through the host's codec."""

import hashlib
import random
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreshock.fleet import wire
from foreshock.fleet.keys import Keyring
from foreshock.fleet.wire import messages
from foreshock.fleet.wire.seal import ENCRYPTED_KINDS, Seal, Stamp
from tests.firmware.test_wire import instances_of
from tests.trust.ends import KEYS, UTC_MS, World, core

pytestmark = pytest.mark.native

COMMANDS = [record for record, kind in messages.KINDS.items() if kind in ENCRYPTED_KINDS]
NEW_KEY = b"n" * 32


def host(keys=KEYS):
    return wire.Sealer(Keyring(keys=keys))


def settled(count):
    world = World()
    ends = world.add(count)
    world.wait(2000)
    return world, *ends


@pytest.mark.parametrize("digest_size", [1, 8, 32])
def test_the_hash_is_hashlibs_at_every_length_however_it_is_cut(digest_size):
    rng = random.Random(digest_size)
    digest = core().ffi.new("uint8_t[]", digest_size)
    for size in range(450):
        key, data = rng.randbytes(32), rng.randbytes(size)
        core().lib.probe_hash(key, data, size, rng.randint(0, size), digest, digest_size)
        assert bytes(digest) == hashlib.blake2s(data, key=key, digest_size=digest_size).digest()


def test_a_payload_with_any_bit_flipped_or_cut_short_is_refused_and_counted():
    _, a, b = settled(2)
    for to, refuses in ((b.id, b.open), (wire.GATEWAY_ID, None)):
        payload = a.seal(to)
        whole, size = int.from_bytes(payload), len(payload)
        damaged = [(whole ^ 1 << bit).to_bytes(size) for bit in range(8 * size)]
        damaged += [payload[:cut] for cut in range(size)]
        for each in damaged:
            if refuses:
                assert refuses(each) is None
            else:
                with pytest.raises(wire.WireError):
                    host().open(each)
    assert b.taken == []
    assert sum(b.refusals().values()) == len(damaged)


def test_a_frame_is_good_for_its_destination_only():
    _, a, b, c = settled(3)
    payload = a.seal(b.id)
    for end in (a, b, c):
        end.open(payload)
    assert [len(end.taken) for end in (a, b, c)] == [0, 1, 0]
    assert a.refusals() == c.refusals() == {"forged": 1}
    with pytest.raises(wire.ForgedError):
        host().open(payload)


def test_the_host_reads_a_nodes_stamp_and_derives_its_password():
    _, node = settled(1)
    opened = host().open(node.seal(wire.GATEWAY_ID, messages.TimeRequest(7)))
    assert (opened.sender, opened.message) == (node.id, messages.TimeRequest(7))
    assert opened.seal == Seal(Stamp(1, 0, UTC_MS + 2000, is_dated=True))
    assert KEYS.node_login(node.id) == (node.id.hex(), node.password())


def test_a_node_without_keys_does_not_start():
    [node] = World().add(1, replace(KEYS, fleet_key=b""))
    assert node.status != 0


@pytest.mark.parametrize("record", COMMANDS)
@settings(max_examples=10)
@given(data=st.data())
def test_a_command_is_encrypted_and_only_its_nodes_key_seals_it(record, data):
    _, node, stolen = settled(2)
    command = data.draw(instances_of(record))
    frame = wire.encode(wire.GATEWAY_ID, command)
    for key in (KEYS.fleet_key, KEYS.node_key(stolen.id)):
        node.open(Seal(Stamp(1, 1, 0)).close(frame, key, node.id))
    assert (node.taken, node.refusals()) == ([], {"forged": 2})
    sealer = host()
    first, second = (sealer.seal(node.id, command) for _ in range(2))
    node.open(first)
    assert node.taken == [wire.Frame(wire.GATEWAY_ID, command)]
    assert len({frame, first[: len(frame)], second[: len(frame)]}) == 3


def test_neighbouring_stages_of_a_rotation_hear_each_other_and_the_last_shuts_out_the_first():
    old = KEYS.fleet_key
    stages = [(old, b""), (old, NEW_KEY), (NEW_KEY, old), (NEW_KEY, b"")]
    world = World(has_utc=False)
    ends = [world.add(1, replace(KEYS, fleet_key=a, previous_key=b))[0] for a, b in stages]
    world.wait(1000)
    for earlier, later in pairwise(ends):
        world.send(earlier, later)
        world.send(later, earlier)
    assert [len(end.taken) for end in ends] == [1, 2, 2, 1]
    world.send(ends[0], ends[-1])
    assert ends[-1].refusals() == {"forged": 1}


def test_a_will_outlasts_a_rotation_and_no_other_node_can_write_it():
    _, node = settled(1)
    will = node.seal(wire.GATEWAY_ID, messages.Gone())
    assert host(replace(KEYS, fleet_key=NEW_KEY)).open(will).message == messages.Gone()
    frame = wire.encode(node.id, messages.Gone())
    with pytest.raises(wire.ForgedError):
        host(KEYS).open(Seal(Stamp(1, 1, 0)).close(frame, KEYS.fleet_key, wire.GATEWAY_ID))


def test_the_gateway_answers_under_the_key_that_it_was_asked_with():
    _, node = settled(1)
    gateway = host(replace(KEYS, fleet_key=NEW_KEY, previous_key=KEYS.fleet_key))
    node.open(gateway.answer(gateway.open(node.seal(wire.GATEWAY_ID)), messages.TimeReply(0, 0)))
    assert len(node.taken) == 1
