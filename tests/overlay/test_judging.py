"""The simulation's own arithmetic, on made-up sightings and states: it must be able to say no."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreshock.overlay.invariants import Ring, broken_trees, wrong_leaf_sets
from foreshock.overlay.layout import Layout
from foreshock.overlay.network import Link, Sighting
from foreshock.overlay.probes import Probe
from foreshock.overlay.result import delivered_share
from foreshock.overlay.scenario import Scenario

IDS = [bytes([16 * node]) + bytes(15) for node in range(5)]
points = st.integers(0, 2**128 - 1)


def network_of(ids, dead=(), **answers):
    layout = SimpleNamespace(ids=ids, leaders_of=lambda _: ())
    return SimpleNamespace(layout=layout, live=set(range(len(ids))) - set(dead), **answers)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(points, min_size=1, max_size=30, unique=True), points)
def test_owners_and_leaves_agree_with_brute_force(ids, key):
    ring = Ring(network_of([each.to_bytes(16) for each in ids]))
    nearest = min(ids, key=lambda each: (min((each - key) % 2**128, (key - each) % 2**128), each))
    assert ids[ring.owner_of(key.to_bytes(16))] == nearest
    clockwise = sorted(ids[1:], key=lambda each: (each - ids[0]) % 2**128)
    leaves = {each.to_bytes(16) for each in clockwise[:8] + clockwise[-8:]}
    assert ring.leaves_of(ids[0].to_bytes(16)) == leaves


def test_a_dead_leaf_is_reported():
    network = network_of(IDS[:2], dead=[1], leaves_of=lambda _: {IDS[1]})
    assert list(wrong_leaf_sets(network, Ring(network))) == [
        "node 0 lacks 0 of its leaves and keeps 1 dead ones"
    ]


@pytest.mark.parametrize(
    ("parents", "fault"),
    [
        ({2: 1, 1: 0}, None),
        ({2: 1, 1: 2}, "circle"),
        ({2: 1, 1: 1}, "though node 0 owns it"),
        ({2: 1, 1: 4}, "no live parent"),
        ({2: 3}, "not in the tree"),
    ],
)
def test_a_tree_must_lead_to_the_owner(parents, fault):
    def links_of(node):
        return {IDS[0]: Link(IDS[parents[node]], node == 2)} if node in parents else {}

    network = network_of(IDS, dead=[4], links_of=links_of)
    faults = list(broken_trees(network, Ring(network)))
    assert [fault in each for each in faults] == ([True] if fault else [])


def test_a_probe_tells_what_was_missed_repeated_and_astray():
    passed = [(1, 0, 10, 99), (1, 0, 15, 99), (2, 1, 30, 99), (3, 2, 40, 99)]
    delivered = [(2, 2, 41, 0), (2, 2, 50, 0), (3, 3, 60, 0)]
    probe = Probe(IDS[0], 0, frozenset([2, 4]), 5, [Sighting(*at) for at in passed + delivered])
    assert (probe.missed, probe.repeats, probe.strays) == ([4], [2], [3])
    assert delivered_share([probe]) == 0.5
    (arrival,) = probe.arrivals(Layout(Scenario(nodes=5), np.random.default_rng(0)))
    assert (arrival.hops, arrival.latency_ms) == (2, 36)
