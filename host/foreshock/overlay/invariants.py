"""What must hold of the nodes' own state once they have healed, judged from outside."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping

from foreshock.overlay.network import LEAF_SET, Link, Network

_RING = 2**128


class Ring:
    """The live nodes in order of id: the truth that no node sees."""

    def __init__(self, network: Network) -> None:
        self.node_of = {network.layout.ids[node]: node for node in sorted(network.live)}
        self.ids = sorted(self.node_of)

    def owner_of(self, key: bytes) -> int:
        after = bisect_left(self.ids, key)
        candidates = self.ids[after - 1], self.ids[after % len(self.ids)]
        return self.node_of[min(candidates, key=lambda each: (_distance(each, key), each))]

    def leaves_of(self, node_id: bytes) -> set[bytes]:
        at, reach = bisect_left(self.ids, node_id), LEAF_SET // 2
        around = {self.ids[(at + step) % len(self.ids)] for step in range(-reach, reach + 1)}
        return around - {node_id}


def _distance(a: bytes, b: bytes) -> int:
    clockwise = (int.from_bytes(a) - int.from_bytes(b)) % _RING
    return min(clockwise, _RING - clockwise)


def wrong_leaf_sets(network: Network, ring: Ring) -> Iterator[str]:
    for node_id, node in ring.node_of.items():
        known, right = network.leaves_of(node), ring.leaves_of(node_id)
        if known != right:
            dead = len(known - ring.node_of.keys())
            yield f"node {node} lacks {len(right - known)} of its leaves and keeps {dead} dead ones"


def unsound_packets(network: Network) -> Iterator[str]:
    """The simulation loses and reorders packets, but never alters one."""
    if count := network.unsound_at_brokers:
        yield f"the brokers refused {count} packets"
    for node in sorted(network.live):
        if count := network.unsound_at(node):
            yield f"node {node} took {count} messages for forged or malformed"


def broken_trees(network: Network, ring: Ring) -> Iterator[str]:
    """Parents must lead from every subscriber to the topic's owner, through live nodes."""
    links = {node: network.links_of(node) for node in ring.node_of.values()}
    dead = set(network.layout.ids) - ring.node_of.keys()  # A dead leader's topic has no root.
    for node, own in links.items():
        wanted = {topic for topic, link in own.items() if link.subscribed}
        for topic in sorted(wanted.union(network.layout.leaders_of(node)) - dead):
            if fault := _fault_above(node, topic, links, ring):
                yield f"from node {node}, topic {topic.hex()[:8]} {fault}"


def _fault_above(
    node: int, topic: bytes, links: Mapping[int, Mapping[bytes, Link]], ring: Ring
) -> str | None:
    root, passed = ring.owner_of(topic), set()
    while node != root:
        passed.add(node)
        if topic not in links[node]:
            return f"leads to node {node}, which is not in the tree"
        parent = ring.node_of.get(links[node][topic].parent)
        if parent is None:
            return f"ends at node {node}, which has no live parent"
        if parent == node:
            return f"ends at node {node}, though node {root} owns it"
        if parent in passed:
            return f"runs in a circle through node {parent}"
        node = parent
    return None
