"""The firmware's client against a scripted broker, on a virtual clock."""

from itertools import pairwise, permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreshock.emulate.bridge import split_packets
from tests.mqtt.rig import BEST_EFFORT, Client

pytestmark = pytest.mark.native

CONNECT, PUBLISH, PUBACK, SUBSCRIBE, PINGREQ, DISCONNECT = 1, 3, 4, 8, 12, 14
HUNG_UP = b"\xe0\x00"


class Brokers:
    """All behind one line. Each is up, refusing or silent."""

    def __init__(self, *states):
        self.states, self.ignored = list(states or ["up"]), set()
        self.attempts, self.packets, self.published = [], [], []
        self.current, self._stream = None, bytearray()

    def __call__(self, sent, now_ms):
        if sent[:1] == b"\x10" and b"MQTT" in sent[:9]:
            self._stream.clear()
        self._stream += sent
        return b"".join(self._answer(packet, now_ms) for packet in split_packets(self._stream))

    def _answer(self, packet, now_ms):
        kind, body = packet[0] >> 4, packet[3 if packet[1] & 0x80 else 2 :]
        self.packets.append(packet)
        if kind == CONNECT:
            self.current = body[9] - 60
            self.attempts.append((now_ms, self.current))
        state = self.states[self.current]
        if state == "silent" or kind in self.ignored:
            return b""
        if state == "refusing":
            return b"\x20\x02\x00\x03" if kind == CONNECT else HUNG_UP
        if kind == PUBLISH and packet[0] & 2:
            self.published.append(body[7:])
            return b"\x40\x02" + body[5:7]
        answers = {
            CONNECT: b"\x20\x02\x00\x00",
            SUBSCRIBE: b"\x90\x03" + body[:2] + b"\x01",
            PINGREQ: b"\xd0\x00",
        }
        return answers.get(kind, b"")

    def count(self, kind):
        return sum(packet[0] >> 4 == kind for packet in self.packets)


def connected(*states, **options):
    brokers = Brokers(*states)
    client = Client(brokers, brokers=len(brokers.states), **options)
    client.run(1)
    return client, brokers


def test_connect_is_laid_out_as_the_standard_says():
    _, brokers = connected(login=("me", "pw"))
    header = b"\x10\x25\x00\x04MQTT\x04\xce\x00\x3c"
    assert brokers.packets[0] == header + b"\0\5probe\0\4will\0\4gone\0\2me\0\2pw"


def test_a_password_is_not_sent_without_a_user():
    _, brokers = connected(login=("", "pw"))
    assert brokers.packets[0][9] == 0x0E
    assert brokers.packets[0].endswith(b"gone")


@pytest.mark.parametrize("state", ["silent", "refusing"])
@pytest.mark.parametrize("boot_ms", [0, 2**32 - 20_000])
def test_attempts_back_off_from_2_s_to_32_s(state, boot_ms):
    client, brokers = connected(state, boot_ms=boot_ms)
    client.run(200)
    gaps = [later - earlier for (earlier, _), (later, _) in pairwise(brokers.attempts)]
    for gap, least in zip(gaps[:6], [2000, 4000, 8000, 16_000, 32_000, 32_000], strict=True):
        assert least <= gap <= 1.5 * least + 100


def test_nodes_do_not_retry_together():
    retries = set()
    for seed in range(20):
        client, brokers = connected("refusing", seed=seed)
        client.run(12)
        retries.add(brokers.attempts[2][0])
    assert len(retries) > 10


def test_a_broker_that_accepts_and_hangs_up_is_not_hammered():
    client = Client(lambda sent, _: b"\x20\x02\x00\x00" + HUNG_UP if b"MQTT" in sent else b"")
    client.run(300)
    assert 10 < client.sessions < 40


@pytest.mark.parametrize(("state", "within_s"), [("refusing", 1), ("silent", 7)])
def test_it_fails_over_along_the_list(state, within_s):
    client, brokers = connected(state, state, "up")
    client.run(within_s - 1)
    assert client.online
    assert [broker for _, broker in brokers.attempts] == [0, 1, 2]


def test_it_says_goodbye_and_returns_to_the_preferred_broker():
    client, brokers = connected("refusing", "up")
    brokers.states[0] = "up"
    client.run(55)
    assert brokers.current == 1
    client.run(600)
    assert [broker for _, broker in brokers.attempts] == [0, 1, 0]
    assert brokers.count(DISCONNECT) == 1


def test_it_looks_ever_less_often_for_a_broker_that_stays_away():
    client, brokers = connected("refusing", "up")
    client.run(3600, step_ms=250)
    looks = [at for at, broker in brokers.attempts if broker == 0]
    assert 5 <= len(looks) <= 7
    assert client.online


def test_a_pick_delays_the_return_but_steady_readings_cannot_prevent_it():
    client, brokers = connected("refusing", "up")
    brokers.states[0] = "up"
    while brokers.current == 1:
        assert client.elapsed_ms < 220_000
        client.publish(b"reading")
        client.run(5)
    assert client.elapsed_ms > 150_000


def test_a_full_outbox_does_not_suppress_pings():
    client, brokers = connected()
    client.bytes_per_step = 50
    for _ in range(650):
        while client.publish(b"", BEST_EFFORT):
            pass
        client.run(0.1)
    assert (brokers.count(PINGREQ), client.sessions) == (2, 1)


@pytest.mark.parametrize(("ignored", "after_s"), [(PUBLISH, 5), (SUBSCRIBE, 5), (PINGREQ, 30)])
def test_a_missing_answer_ends_the_session(ignored, after_s):
    brokers = Brokers()
    brokers.ignored = {ignored}
    client = Client(brokers)
    client.publish(b"pick")
    client.run(after_s)
    assert client.sessions == 1
    client.run(2)
    assert client.sessions == 2


@pytest.mark.parametrize(("age_s", "copies"), [(1, 3), (30, 3), (45, 1)])
def test_what_a_dying_broker_acknowledged_is_sent_again(age_s, copies):
    client, brokers = connected("up", "up")
    client.publish(b"pick")
    client.run(age_s)
    client.receive(HUNG_UP)
    client.run(200)
    assert brokers.published == [b"pick"] * copies
    assert not any(packet[0] == 0x3A for packet in brokers.packets), "a clean session has no DUP"


def test_acknowledged_packets_give_way_in_an_outage_and_waiting_ones_do_not():
    client, brokers = connected()
    for _ in range(20):
        assert client.publish(bytes(91))
        client.run(0.2)
    brokers.states[0] = "silent"
    payloads = [bytes([number]) * 91 for number in range(1, 13)]
    assert [client.publish(payload) for payload in payloads] == [True] * 10 + [False] * 2
    client.run(3600, step_ms=1000)
    brokers.states[0], brokers.published = "up", []
    client.run(50)
    assert brokers.published[:10] == payloads[:10]


def awaiting_acknowledgements(payloads):
    client, brokers = connected()
    brokers.ignored = {PUBLISH}
    assert all(map(client.publish, payloads))
    client.run(0.2)
    brokers.ignored = set()
    return client, brokers


@pytest.mark.parametrize("order", list(permutations([1, 2, 3])))
def test_a_broker_may_acknowledge_in_any_order(order):
    client, _ = awaiting_acknowledgements([b"a", bytes(200), b"c"])
    client.receive(b"".join(b"\x40\x02" + packet_id.to_bytes(2) for packet_id in order))
    client.run(10)
    assert (client.sessions, client.malformed) == (1, 0)


def test_later_acknowledgements_do_not_hide_a_lost_packet():
    client, brokers = awaiting_acknowledgements([b"lost"])
    for _ in range(6):
        client.publish(b"later")
        client.run(1)
    assert (client.sessions, client.malformed) == (2, 0)
    assert b"lost" in brokers.published
    assert {packet[0] for packet in brokers.packets if packet[0] >> 4 == PUBLISH} == {0x32}


@pytest.mark.parametrize(("code", "stays"), [(0, True), (1, True), (2, False), (0x80, False)])
def test_a_subscription_must_be_granted_at_no_more_than_was_asked(code, stays):
    brokers = Brokers()
    brokers.ignored = {SUBSCRIBE}
    client = Client(brokers)
    client.run(1)
    client.receive(b"\x90\x03\x80\0" + bytes([code]))
    assert client.online == stays


def test_packet_ids_wrap_without_reaching_zero():
    client, brokers = connected()
    while len(brokers.published) < 34_000:
        while client.publish(b""):
            pass
        client.run(0.1)
    ids = {packet[7:9] for packet in brokers.packets if packet[0] == 0x32}
    assert (len(ids), b"\0\0" in ids, client.sessions) == (0x7FFF, False, 1)


def test_qos_1_is_acknowledged_even_when_too_large_to_take():
    client, brokers = connected()
    client.receive(b"\x3a\x08\0\2in\0\7hi" + b"\x32\x86\x08\0\2in\0\x08" + bytes(1024))
    client.run(1)
    assert brokers.packets[-2:] == [b"\x40\x02\0\7", b"\x40\x02\0\x08"]
    assert (client.messages, client.malformed, client.sessions) == ([b"hi"], 1, 1)


@pytest.mark.parametrize(
    "packet",
    [
        b"\x34\x06\0\2in\0\1",  # QoS 2, which we never asked for
        b"\x38\x04\0\2in",  # DUP at QoS 0
        b"\x32\x06\0\2in\0\0",  # packet id 0
        b"\x30\x02\0\0",  # no topic
        b"\x30\x03\0\2i",  # a topic longer than the packet
        b"\x30\xff\xff\xff\xff",  # five bytes of length
        b"\x40\x02\0\1",  # an acknowledgement of nothing
        b"\x90\x03\x80\0\1",  # a second answer to the subscription
        b"\xd1\x00",  # a reserved flag
        b"\xd0\x01\0",
        b"\x20\x02\0\0",
    ],
)
def test_a_protocol_violation_is_counted_and_ends_the_session(packet):
    client, _ = connected()
    client.receive(packet)
    assert (client.online, client.malformed, client.messages) == (False, 1, [])
    client.run(2)
    assert client.online


_EVENTS = st.one_of(
    st.tuples(st.just("publish"), st.integers(0, 200)),
    st.tuples(st.just("run"), st.sampled_from([0.1, 0.3, 6, 25])),
    st.tuples(st.just("state"), st.tuples(*[st.sampled_from(["up", "refusing", "silent"])] * 2)),
    st.tuples(st.just("noise"), st.binary(max_size=8)),
    st.tuples(st.just("pace"), st.sampled_from([40, 64, 2048])),
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(_EVENTS, max_size=40))
def test_all_that_was_accepted_arrives_whole(events):
    (client, brokers), accepted = connected("up", "up"), []
    for number, (kind, value) in enumerate(events):
        if kind == "publish" and client.publish(payload := bytes([number]) + bytes(value)):
            accepted.append(payload)
        elif kind == "run":
            client.run(value)
        elif kind == "state":
            brokers.states = list(value)
        elif kind == "noise":
            client.receive(value)
        elif kind == "pace":
            client.bytes_per_step = value
    brokers.states, client.bytes_per_step = ["up", "up"], 2048
    client.run(100, step_ms=500)
    assert sorted(set(brokers.published)) == accepted
