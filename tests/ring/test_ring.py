"""The ring alone. The oracle is arithmetic on the whole list of ids."""

from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.ring.rig import Rig, settled

pytestmark = pytest.mark.native


@settings(max_examples=8, deadline=None, derandomize=True)
@given(count=st.integers(1, 40), seed=st.integers(0, 1000), loss=st.sampled_from([0, 0.05]))
def test_nodes_that_join_at_once_form_one_ring(count, seed, loss):
    rig = Rig(count, seed)
    rig.delay_ms = lambda *_: rig.random.randint(10, 60)
    rig.is_lost = lambda *_: rig.random.random() < loss
    rig.boot(range(count))
    rig.run(30)
    assert rig.wrong_leaf_sets() == []


def test_joiners_that_crowd_into_one_gap_are_admitted_in_turn():
    rig = Rig(24)
    rig.ids[4:] = [b"\x77\x77" + each[2:] for each in rig.ids[4:]]
    rig.node_of = {each: node for node, each in enumerate(rig.ids)}
    rig.boot(range(4))
    rig.run(5)
    rig.carries_beacons = False  # No merging can make up for a split.
    rig.boot(range(4, 24))
    rig.run(15)
    assert rig.wrong_leaf_sets() == []


def test_any_node_can_bootstrap_another():
    rig = Rig(25)
    rig.carries_beacons = False
    rig.boot([0])
    for node in range(1, 25):
        rig.run(2)
        rig.boot([node])
        rig.c.rig_introduce(node, rig.random.randrange(node), rig.clock)
    rig.run(5)
    assert rig.wrong_leaf_sets() == []


def test_a_beacon_that_names_a_dead_node_only_delays_a_join():
    rig = Rig(30)
    rig.boot(range(29))
    rig.run(25)
    rig.on[rig.beacon[0]] = False
    rig.boot([29])
    rig.run(35)
    assert rig.wrong_leaf_sets() == []


def test_a_rebooted_node_is_back_in_seconds():
    rig = settled(30)
    for node in (rig.beacon[0], 7):
        rig.boot([node])
        rig.run(8)
        assert rig.wrong_leaf_sets() == []


def test_a_route_passes_a_freshly_dead_owner_within_a_second():
    rig = settled(40)
    key = rig.ids[5]
    rig.on[5] = False
    routes = [rig.route(node, key) for node in (1, 2, 3)]
    rig.run(0.9)
    assert routes == [[rig.owner_of(key)]] * 3


def test_routes_arrive_once_despite_loss_and_their_hops_are_counted():
    rig = settled(60)
    rig.is_lost = lambda *_: rig.random.random() < 0.1
    routes = {}
    for _ in range(300):
        key = rig.random.randbytes(16)
        routes[key] = rig.route(rig.random.randrange(60), key)
        rig.run(0.02)
    rig.run(3)
    assert routes == {key: [rig.owner_of(key)] for key in routes}
    hops = [
        [sum(rig.c.rig_hops(node, hop, rule) for node in rig.live) for rule in range(3)]
        for hop in range(2)
    ]
    (first_by_leaf, first_by_table, _), (second_by_leaf, second_by_table, _) = hops
    assert 285 <= sum(hops[0]) <= 300
    assert first_by_table > first_by_leaf
    assert second_by_leaf > second_by_table


def test_more_routes_than_can_be_held_still_go():
    rig = settled(20)
    routes = [rig.route(0, rig.ids[node]) for node in range(20)]
    rig.run(1)
    assert routes == [[node] for node in range(20)]


@pytest.mark.parametrize("adjacent", [1, 4, 9])
def test_a_run_of_dead_neighbours_is_replaced(adjacent):
    rig = settled(50)
    for node in sorted(rig.live, key=rig.ids.__getitem__)[10 : 10 + adjacent]:
        rig.on[node] = False
    rig.run(30 if adjacent == 1 else 50)
    assert rig.wrong_leaf_sets() == []


def test_a_node_that_leaves_is_replaced_at_once_and_can_return():
    rig = settled(40)
    rig.c.rig_leave(3, rig.clock)
    others = [node for node in rig.live if node != 3]
    for seconds in (3, 60):
        rig.run(seconds)
        assert rig.wrong_leaf_sets(others) == []
    rig.c.rig_introduce(3, 20, rig.clock)
    rig.run(5)
    assert rig.wrong_leaf_sets() == []


@pytest.mark.parametrize("cut_off", [1, 25])
def test_rings_merge_after_a_partition(cut_off):
    rig = settled(50)
    rig.is_lost = lambda sender, receiver: (sender < cut_off) != (receiver < cut_off)
    rig.run(90)
    assert rig.wrong_leaf_sets(range(cut_off)) == rig.wrong_leaf_sets(range(cut_off, 50)) == []
    rig.is_lost = lambda *_: False
    rig.run(45)
    assert rig.wrong_leaf_sets() == []


def mean_gap_to_table(rig, node, place):
    return mean(abs(place(peer) - place(node)) for peer in rig.peers_of(node)[8:-8])


def test_the_table_prefers_short_round_trips_to_short_distances():
    rig = Rig(100)
    rig.delay_ms = lambda sender, receiver: 10 + abs(sender - receiver)
    rig.boot(range(100), lon_e7=lambda node: rig.random.randrange(10**7))
    rig.run(40)
    # Nodes picked at random are 33 apart, and the nearest of six about 9.
    assert mean(mean_gap_to_table(rig, node, int) for node in rig.live) < 17


def test_position_breaks_ties_and_follows_a_move():
    rig = Rig(100)
    rig.boot(range(100), lon_e7=lambda node: node * 10**5)
    rig.run(40)
    assert mean(mean_gap_to_table(rig, node, int) for node in rig.live) < 17
    rig.c.rig_move(0, 100 * 10**5, rig.clock)
    rig.run(35)
    assert mean(rig.peers_of(0)[8:-8]) > 65


@pytest.mark.parametrize("count", [2, 40])
def test_upkeep_and_state_keep_to_their_budgets(count):
    rig = settled(count)
    before = rig.sent
    rig.run(300)
    assert (rig.sent - before) / count / 300 < 0.125
    assert rig.c.rig_state_size() < 2048
