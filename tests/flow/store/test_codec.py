from collections import Counter, OrderedDict, defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreshock.flow.mqtt import MqttMessage
from foreshock.flow.packet import Container, Packet
from foreshock.flow.store.codec import CodecError, decode, encode

scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(2**70), 2**70),
    st.floats(),
    st.text(st.characters(exclude_categories=())),
    st.binary(),
    st.datetimes().map(lambda moment: moment.replace(fold=0)),
    st.timedeltas(),
)
keys = st.integers() | st.text() | st.tuples(st.text(), st.integers())
values = st.recursive(
    scalars,
    lambda inner: st.one_of(
        st.lists(inner),
        st.lists(inner).map(tuple),
        st.lists(inner).map(lambda items: deque(items, 5)),
        st.dictionaries(keys, inner),
        st.dictionaries(keys, inner).map(OrderedDict),
        inner.map(lambda value: Container([Packet(value, "s", 1.5)])),
    ),
    max_leaves=6,
)


@given(values)
def test_values_come_back_with_their_types(value):
    assert repr(decode(encode(value))) == repr(value)


@pytest.mark.parametrize(
    "value",
    [{1}, frozenset({(1, 2)}), Counter("aab"), defaultdict(list, a=[1]), MqttMessage("t", b"p")],
)
def test_a_type_is_kept_deep_inside_plain_data(value):
    nested = [{"a": [{"b": value}]}]
    assert repr(decode(encode(nested))) == repr(nested)


def test_what_cannot_be_stored_is_named():
    @dataclass
    class Stranger:
        pass

    with pytest.raises(CodecError, match="Stranger: register it"):
        encode([Stranger()])
    knot = []
    knot += [knot, knot]
    with pytest.raises(CodecError, match="holds itself"):
        encode(knot)


@given(values, st.data())
def test_damaged_bytes_raise_nothing_but_a_codec_error(value, data):
    stored = bytearray(encode(value))
    with pytest.raises(CodecError):
        decode(stored[:-1])
    stored[data.draw(st.integers(0, len(stored) - 1))] = data.draw(st.integers(0, 255))
    with suppress(CodecError):
        decode(stored)
