"""What can be done to a simulated fleet."""

from collections import defaultdict

import numpy as np

from foreshock.overlay.invariants import Ring, wrong_leaf_sets
from foreshock.overlay.layout import Layout
from foreshock.overlay.network import Network
from foreshock.overlay.probes import Probe
from foreshock.overlay.scenario import Scenario

CHURN_S = 60
LONGEST_OUTAGE_S = 30
CASTS = {"wide": 1, "zone": 40, "leader": 100}
"""On how many topics of each kind a round of alerts is published, at most."""

Groups = dict[bytes, frozenset[int]]


class Simulation:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self._rng = np.random.default_rng(scenario.seed)
        self.layout = Layout(scenario, self._rng)
        self.network = Network(self.layout)
        self.network.set_gateway(scenario.gateway)
        self._wide_topic = self._rng.bytes(16)

    def wait(self, seconds: float) -> None:
        self.network.run_until(self.network.now_ms + round(seconds * 1000))

    def join(self) -> None:
        for node in range(self.scenario.nodes):
            self.network.run_until(round(node * 1000 / self.scenario.join_rate))
            self.network.boot(node)

    def plant_wide_tree(self) -> None:
        for node in sorted(self.network.live):
            self._join_wide_tree(node)

    def _join_wide_tree(self, node: int) -> None:
        if node < self.scenario.wide_tree:
            self.network.subscribe(node, self._wide_topic)

    def churn(self) -> None:
        """Cut the power of a share of the nodes, each at its own time and for its own while."""
        start_ms, events = self.network.now_ms, []
        for node in self._some_nodes(self.scenario.churn):
            outage_ms = int(self._rng.integers(1, LONGEST_OUTAGE_S * 1000))
            off_ms = start_ms + int(self._rng.integers(CHURN_S * 1000 - outage_ms))
            events += [(off_ms, node), (off_ms + outage_ms, node)]
        for at_ms, node in sorted(events):
            self.network.run_until(at_ms)
            if node in self.network.live:
                self.network.kill(node)
            else:
                self.network.boot(node)
                self._join_wide_tree(node)

    def partition(self) -> None:
        self.network.partition(True)
        self.wait(self.scenario.partition_s)
        self.network.partition(False)

    def fail(self) -> None:
        for node in self._some_nodes(self.scenario.fail)[: len(self.network.live) - 1]:
            self.network.kill(node)

    def _some_nodes(self, share: float) -> list[int]:
        nodes = self._rng.permutation(sorted(self.network.live))
        return [int(node) for node in nodes[: round(share * len(nodes))]]

    def wait_for_ring(self, seconds: int) -> int | None:
        """Returns after how many of those seconds every leaf set was first right."""
        ring, right_s = Ring(self.network), None
        for second in range(seconds + 1):
            self.wait(min(second, 1))
            if right_s is None and not any(wrong_leaf_sets(self.network, ring)):
                right_s = second
        return right_s

    def groups(self) -> dict[str, Groups]:
        """The live subscribers of each topic, by kind. A dead leader has nothing to say."""
        members: defaultdict[bytes, set[int]] = defaultdict(set)
        for node in sorted(self.network.live):
            own = [topic for topic, link in self.network.links_of(node).items() if link.subscribed]
            wide = [self._wide_topic] if node < self.scenario.wide_tree else []
            for topic in (*wide, *self.layout.leaders_of(node), *own):
                members[topic].add(node)
        kinds: dict[str, Groups] = {kind: {} for kind in CASTS}
        leaders = {node_id: node for node, node_id in enumerate(self.layout.ids)}
        for topic, nodes in members.items():
            if topic not in leaders:
                kinds["wide" if topic == self._wide_topic else "zone"][topic] = frozenset(nodes)
            elif leaders[topic] in self.network.live:
                kinds["leader"][topic] = frozenset(nodes)
        return kinds

    def cast(self, groups: Groups, count: int) -> list[Probe]:
        """Each topic's root publishes at most once, as a leader or a zone's owner does."""
        ring, topics, probes = Ring(self.network), list(groups), []
        for index in self._rng.permutation(len(topics))[:count]:
            topic = topics[index]
            source = ring.owner_of(topic)
            sightings = self.network.sightings[self.network.publish(source, topic)]
            probes.append(Probe(topic, source, groups[topic], self.network.now_ms, sightings))
        return probes

    def look_up(self) -> list[Probe]:
        """Random keys from random nodes, each node asking at most once a second on average."""
        ring, live, probes = Ring(self.network), sorted(self.network.live), []
        start_ms, gap_ms = self.network.now_ms, max(1000 / len(live), 2)
        for index in range(self.scenario.lookups):
            self.network.run_until(start_ms + round(index * gap_ms))
            source, key = live[self._rng.integers(len(live))], self._rng.bytes(16)
            sightings = self.network.sightings[self.network.route(source, key)]
            owner = frozenset([ring.owner_of(key)])
            probes.append(Probe(key, source, owner, self.network.now_ms, sightings))
        return probes
