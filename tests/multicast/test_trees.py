"""The oracle is the list of live subscribers: each must hear a frame once, and no one else."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreshock.fleet.wire import messages
from tests.multicast.bench import FULL, OK, Bench

pytestmark = pytest.mark.native

FAN_OUT, TREES, CHILDREN = 8, 22, 24


def once(nodes):
    return Counter(set(nodes))


def grown(size, **options):
    """Every node but the root subscribes."""
    bench = Bench(size, **options)
    bench.subscribe(range(1, size))
    bench.run(10)
    bench.sent.clear()
    return bench


@pytest.mark.parametrize("life_ms", [0, 5000])
@pytest.mark.parametrize("publisher", [0, 3, 45])
def test_a_frame_crosses_each_link_once_and_no_other(publisher, life_ms):
    bench = Bench(50)
    bench.subscribe(range(30))
    bench.run(5)
    heard = bench.publish(publisher, life_ms=life_ms)
    bench.run(10)
    assert heard == once(range(30))
    copies = len(bench.sent_of(messages.Multicast))
    assert copies == 29 + (publisher != 0)
    assert len(bench.sent_of(messages.MulticastAck)) == (copies if life_ms else 0)
    assert set(bench.children()) == set(range(30))


@pytest.mark.parametrize(("size", "depth"), [(9, 1), (60, 2), (250, 3)])
def test_children_are_pushed_down_into_a_shallow_tree(size, depth):
    bench = grown(size)
    heard = bench.publish(0)
    bench.run(1)
    assert heard == once(range(1, size))
    assert max(bench.children().values()) == FAN_OUT
    assert max(cast.hops for *_, cast in bench.sent_of(messages.Multicast)) + 1 == depth


def test_a_root_whose_table_is_full_still_serves_every_tree():
    bench = Bench(12)
    topics = [bytes([number]) * 16 for number in range(TREES)]
    for topic in topics:
        bench.subscribe(range(1, 5), topic)
        bench.run(2)
    bench.run(10)
    assert sum(bench.children(topic)[0] for topic in topics) == CHILDREN
    for topic in topics:
        heard = bench.publish(0, topic)
        bench.run(1)
        assert heard == once(range(1, 5))


def test_a_tree_too_many_is_refused_and_counted_but_a_created_one_is_not():
    bench = Bench(3)
    assert bench.c.bench_create(0, bench.ids[0]) == OK
    statuses = [bench.subscribe([0], bytes([number]) * 16)[0] for number in range(TREES)]
    assert statuses == [OK] * (TREES - 1) + [FULL]
    assert bench.c.bench_refused(0) == 1
    bench.subscribe([1], bench.ids[0])
    bench.run(2)
    heard = bench.publish(0, bench.ids[0])
    bench.run(1)
    assert heard == once([1])


def test_a_tree_lives_while_it_has_a_subscriber():
    bench = grown(30)
    leavers = bench.forwarders()
    bench.unsubscribe(leavers)
    heard = bench.publish(0)
    bench.run(5)
    stayers = set(range(1, 30)) - set(leavers)
    assert heard == once(stayers)
    assert set(bench.children()) == {0, *stayers}
    bench.unsubscribe(stayers)
    bench.run(5)
    assert bench.children() == {}
    bench.sent.clear()
    bench.run(100)
    assert bench.sent == []


def test_a_tree_whose_subscribers_died_in_silence_lapses():
    bench = grown(3)
    bench.kill(1, 2)
    bench.run(23 * 60)
    assert bench.children() == {}


@pytest.mark.parametrize("victim", ["root", "parent"])
def test_a_frame_sent_during_repair_still_arrives_once(victim):
    bench = grown(40)
    bench.kill(0 if victim == "root" else bench.forwarders()[0])
    heard = bench.publish(39)
    bench.run(55)
    assert heard == once(bench.live - {0})


@pytest.mark.parametrize("seed", range(3))
def test_a_tenth_fail_with_the_root_under_loss(seed):
    bench = grown(150, seed=seed, loss=0.05)
    bench.kill(0, *bench.random.sample(range(1, 150), 14))
    bench.run(60)
    heard = bench.publish(max(bench.live))
    bench.run(5)
    assert heard == once(bench.live)


def test_the_tree_follows_its_key_to_a_new_owner():
    bench = grown(20)
    bench.owners[bench.topic] = 19
    before = bench.publish(19)
    bench.run(5)
    after = bench.publish(19, life_ms=0)
    bench.run(1)
    assert before == after == once(range(1, 20))
    assert 0 not in bench.children()


def test_a_root_that_leaves_the_ring_gives_up_its_tree():
    bench = grown(6)
    bench.c.bench_leave_ring(0)
    bench.drops = lambda sender, receiver, message: type(message) is messages.Subscribe
    bench.run(3)
    assert 0 not in bench.children()


def test_a_frame_that_reached_a_mistaken_owner_rises_again():
    bench = grown(6)
    bench.owners[bench.topic] = 5
    heard = bench.publish(5)
    bench.run(0.02)
    bench.owners.clear()
    bench.run(5)
    assert heard == once(range(1, 6))


def test_a_publisher_goes_round_a_dead_hop():
    bench = grown(5)
    bench.detours[4] = 3
    bench.kill(3)
    heard = bench.publish(4)
    bench.run(0.8)
    assert heard == once([1, 2, 4])


def test_the_root_of_one_tree_is_a_leaf_in_another():
    bench = grown(40)
    twin, owner = bytes(16), bench.forwarders()[0]
    bench.owners[twin] = owner
    bench.subscribe(range(1, 40), twin)
    bench.run(5)
    bench.kill(owner)
    heard = bench.publish(0)
    bench.run(0.5)
    assert heard == once(bench.live - {0})


def test_lost_acknowledgements_cause_no_second_delivery():
    bench = grown(12)
    bench.drops = lambda sender, receiver, message: type(message) is messages.MulticastAck
    heard = bench.publish(5, life_ms=20_000)
    bench.run(30)
    assert heard == once(range(1, 12))


def test_only_a_living_frame_is_given_to_a_latecomer():
    bench = Bench(3)
    heard = bench.publish(0, life_ms=3000)
    bench.run(2)
    bench.subscribe([1])
    bench.run(2)
    bench.subscribe([2])
    bench.run(2)
    assert heard == once([1])


def test_a_full_outbox_delays_frames_and_pushes_back():
    bench = grown(20)
    bench.blocked = {0, *bench.forwarders()}
    offers = [bench.offer(0) for _ in range(5)]
    assert [status for status, _ in offers] == [OK] * 4 + [FULL]
    bench.run(1)
    bench.blocked.remove(0)
    bench.run(1)
    bench.blocked.clear()
    bench.run(3)
    assert [heard for _, heard in offers[:4]] == [once(range(1, 20))] * 4


def test_a_loop_is_broken():
    bench = Bench(3)
    bench.subscribe([1, 2])
    for parent, child in ((1, 2), (2, 1)):
        bench.inject(child, parent, messages.Subscribe(bench.topic, bench.ids[child], 1, 0, 1))
    assert bench.children() == {1: 1, 2: 1}
    bench.run(5)
    heard = bench.publish(0, life_ms=0)
    bench.run(1)
    assert heard == once([1, 2])


def test_followers_return_to_a_leader_that_has_rebooted():
    bench = Bench(15)
    leader = bench.ids[4]
    followers = bench.live - {4}
    bench.subscribe(followers, leader)
    bench.run(5)
    bench.kill(4)
    bench.run(100)
    assert max(bench.children(leader).values()) < FAN_OUT, "no follower takes the leader's place"
    bench.boot(4)
    bench.run(25)
    heard = bench.publish(4, leader, life_ms=0)
    bench.run(1)
    assert heard == once(followers)


def test_a_change_in_the_ring_brings_a_follower_back_despite_losses():
    bench = Bench(4)
    for topic in (bench.topic, *bench.ids[1:]):
        bench.subscribe([0], topic)
    bench.run(5)
    bench.boot(1)
    bench.c.bench_stir_ring(0)
    bench.drops = lambda sender, receiver, message: True
    bench.run(20)
    bench.drops = lambda sender, receiver, message: False
    bench.run(5)
    assert bench.children(bench.ids[1]) == {0: 0, 1: 1}


def test_a_subscriber_on_the_way_spares_the_root():
    bench = grown(2 + FAN_OUT)
    bench.unsubscribe(range(2, 2 + FAN_OUT))
    bench.run(5)
    bench.sent.clear()
    bench.detours = dict.fromkeys(range(2, 2 + FAN_OUT), 1)
    bench.subscribe(bench.detours)
    bench.run(5)
    assert {receiver for _, receiver, _ in bench.sent_of(messages.Subscribe)} == {1}
    heard = bench.publish(0)
    bench.run(1)
    assert heard == once(bench.live - {0})


def test_upkeep_with_three_leaders_and_two_topics():
    bench = Bench(30)
    for node in range(30):
        for topic in (bytes(16), bench.topic, *(bench.ids[node - back] for back in (1, 2, 3))):
            bench.subscribe([node], topic)
    bench.run(30)
    bench.sent.clear()
    bench.run(1400)
    assert len(bench.sent) / 30 / 1400 < 0.07


def test_links_are_reported_in_parts_when_they_change():
    bench = Bench(2)
    topics = [bytes([number]) * 16 for number in range(8)]
    for topic in topics:
        bench.subscribe([1], topic)
    bench.run(5)
    assert bench.links(1) == []
    bench.run(6)
    for node in (0, 1):
        parts = bench.links(node)
        assert [(part.first, part.total) for part in parts] == [(0, 8), (6, 8)]
        pairs = [pair for part in parts for pair in zip(part.topics, part.parents, strict=True)]
        assert sorted(pairs) == [(topic, bench.ids[0]) for topic in topics]
    bench.run(60)
    assert bench.links(1) == []


ACTS = st.sampled_from(["subscribe", "unsubscribe", "kill", "reboot", "own", "publish"])


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(ACTS, st.integers(1, 19), st.sampled_from([0, 0.04, 1])), max_size=25))
def test_any_history_ends_in_a_whole_tree(history):
    bench = grown(20, loss=0.05)
    members = set(range(1, 20))
    for act, node, pause_s in history:
        if act in {"kill", "reboot"}:
            (bench.kill if act == "kill" else bench.boot)(node)
            members.discard(node)
        elif node not in bench.live:
            continue
        elif act == "subscribe":
            bench.subscribe([node])
            members.add(node)
        elif act == "unsubscribe":
            bench.unsubscribe([node])
            members.discard(node)
        elif act == "own":
            bench.owners[bench.topic] = node
        else:
            bench.offer(node)
        bench.run(pause_s)
    bench.run(60)
    heard = bench.publish(0)
    bench.run(8)
    assert heard == once(members)
