"""Lookups and alerts that are sent through the fleet, and what became of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from foreshock.overlay.layout import Layout
from foreshock.overlay.network import Sighting


@dataclass(frozen=True)
class Arrival:
    hops: int
    latency_ms: int
    direct_ms: float
    """What one plain publish of the same size would have taken."""


@dataclass(frozen=True)
class Probe:
    """A lookup, which is meant for the key's owner, or an alert, for the topic's subscribers."""

    key: bytes
    source: int
    meant_for: frozenset[int]
    sent_ms: int
    sightings: Sequence[Sighting]
    """Grows as the network runs; the properties are for when it has stopped."""

    @cached_property
    def deliveries(self) -> Counter[int]:
        return Counter(each.node for each in self.sightings if each.size == 0)

    @property
    def missed(self) -> list[int]:
        return sorted(self.meant_for - self.deliveries.keys())

    @property
    def strays(self) -> list[int]:
        return sorted(self.deliveries.keys() - self.meant_for)

    @property
    def repeats(self) -> list[int]:
        return sorted((self.deliveries - Counter(self.deliveries.keys())).elements())

    def arrivals(self, layout: Layout) -> Iterator[Arrival]:
        """The first delivery at each node that it was meant for."""
        hops, sizes, waiting = {self.source: 0}, {self.source: 0}, set(self.meant_for)
        for node, sender, at_ms, size in self.sightings:
            if size and node not in hops:
                hops[node], sizes[node] = hops[sender] + 1, size
            elif not size and node in waiting:
                waiting.remove(node)
                direct_ms = layout.direct_ms(self.source, node, sizes[node])
                yield Arrival(hops[node], at_ms - self.sent_ms, direct_ms)

    def __str__(self) -> str:
        return f"key {self.key.hex()[:8]}, sent by node {self.source} at {self.sent_ms / 1000} s,"
