import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreshock.fleet import wire
from foreshock.fleet.wire import messages
from foreshock.fleet.wire.fields import Array, RingId, layout
from tests.firmware.support import node_settings, probe

pytestmark = pytest.mark.native

IDS = st.binary(min_size=16, max_size=16)


def values_of(field):
    if isinstance(field, Array):
        return st.lists(values_of(field.item), max_size=field.capacity).map(field.container)
    if isinstance(field, RingId):
        return IDS
    span = 2 ** (8 * field.max_size)
    return st.integers(-span // 2, span // 2 - 1) if field.signed else st.integers(0, span - 1)


def instances_of(record):
    return st.builds(record, *map(values_of, layout(record).values()))


def through_c(frame):
    core = probe()
    out = core.ffi.new("uint8_t[]", 1000)
    size = core.lib.probe_reencode(core.ffi.new("uint8_t[]", list(frame)), len(frame), out, 1000)
    return bytes(out[0:size]) or None


@pytest.mark.parametrize("record", messages.KINDS)
@given(data=st.data())
def test_both_codecs_keep_every_message(record, data):
    sender, message = data.draw(IDS), data.draw(instances_of(record))
    frame = wire.encode(sender, message)
    assert wire.decode(frame) == wire.Frame(sender, message)
    assert through_c(frame) == frame
    assert through_c(frame + b"a later field") == frame
    assert through_c(frame[:-1]) is None


@given(st.sampled_from([0, 1, 1, 1, 2]), st.integers(0, 40), st.binary(min_size=10, max_size=300))
def test_both_codecs_refuse_the_same_frames(version, kind, rest):
    frame = bytes([version, kind]) + rest
    try:
        decoded = wire.decode(frame)
    except wire.WireError:
        assert through_c(frame) is None
    else:
        assert through_c(frame) == wire.encode(decoded.sender, decoded.message)


def test_version_1_of_a_pick_keeps_its_bytes():
    pick = messages.Pick(1562383198398, 12, 357695000, -1175993333, 1024, (3,))
    sender = bytes(range(16))
    assert wire.encode(sender, pick) == struct.pack(
        ">BB16sqHiiHBH", 1, 1, sender, 1562383198398, 12, 357695000, -1175993333, 1024, 1, 3
    )


def test_a_value_that_does_not_fit_is_refused():
    with pytest.raises(wire.WireError, match="does not fit uint32_t"):
        wire.encode(wire.GATEWAY_ID, messages.TimeRequest(2**32))


def test_settings_with_any_bit_flipped_or_cut_short_are_refused():
    block = node_settings("school")
    read = probe().lib.probe_settings
    assert read(block + bytes(100), len(block) + 100) == 0
    for bit in range(8 * len(block)):
        damaged = (int.from_bytes(block) ^ 1 << bit).to_bytes(len(block))
        assert read(damaged, len(damaged)) != 0
    assert all(read(block[:size], size) != 0 for size in range(len(block)))
