"""The driver in C, through cffi."""

import mmap
import re
import sys
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from foreshock.fleet.sources import core_sources, read_sources
from foreshock.fleet.wire.fields import ID_SIZE
from foreshock.fleet.wire.messages import KINDS
from foreshock.overlay.layout import Layout, generated_sources
from foreshock_codegen.errors import ForeshockError
from foreshock_codegen.native import Library, load_library

LEAF_SET = 16

_HOP_RULES = ("leaf_set", "table", "other")
_CHUNK_MS = 1000  # Between these, sightings are collected and Ctrl-C is heard.


class Sighting(NamedTuple):
    """A probe has reached `node` in a packet of `size` bytes or, with size 0, was delivered."""

    node: int
    sender: int
    at_ms: int
    size: int


class Link(NamedTuple):
    parent: bytes
    """The node's own id at the root."""
    subscribed: bool


@dataclass(frozen=True)
class Traffic:
    """Publishes since the start."""

    to_nodes: Counter[str]
    to_gateway: int
    bytes_to_nodes: int

    def __sub__(self, earlier: "Traffic") -> "Traffic":
        return Traffic(
            self.to_nodes - earlier.to_nodes,
            self.to_gateway - earlier.to_gateway,
            self.bytes_to_nodes - earlier.bytes_to_nodes,
        )


@cache
def load_driver() -> Library:
    driver = read_sources(Path(__file__).parent / "driver", under="driver/")
    declarations = re.sub(r"(?m)^#.*$", "", driver["driver/driver.h"])
    sources = {**core_sources(), **generated_sources(), **driver}
    # The core is many small functions, so inlining across files pays. Zig can't do it for Mach-O.
    whole = [] if sys.platform == "darwin" else ["-flto"]
    return load_library(sources, declarations, ["-O3", "-fvisibility=hidden", *whole])


def _zeroed_memory(size: int) -> mmap.mmap:
    """Untouched pages cost nothing, and large ones make a sweep over all the nodes quicker."""
    memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    with suppress(AttributeError, OSError):
        memory.madvise(mmap.MADV_HUGEPAGE)
    return memory


class Network:
    """Nodes are numbered as in the layout, and are off until booted."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.live: set[int] = set()
        self.now_ms = 0
        self.sightings: defaultdict[int, list[Sighting]] = defaultdict(list)
        self._probes = 0
        self._ffi, self._c = load_driver().ffi, load_driver().lib
        self._side = np.zeros(layout.scenario.brokers, np.uint32)
        network = self._ffi.new("fs_sim_network *", self._description())
        self._memory = _zeroed_memory(self._c.fs_sim_size(network))
        self._sim = self._ffi.cast("fs_sim *", self._ffi.from_buffer(self._memory))
        self._c.fs_sim_init(self._sim, network)
        self._traffic = self._c.fs_sim_traffic_so_far(self._sim)

    def _description(self) -> dict[str, object]:
        layout, scenario = self.layout, self.layout.scenario
        arrays = {
            "broker_of": layout.broker_of,
            "access_ms": layout.access_ms,
            "bridge_ms": layout.bridge_ms,
            "side": self._side,
        }
        return {
            "seed": scenario.seed,
            "nodes": scenario.nodes,
            "brokers": scenario.brokers,
            "bytes_per_s": layout.bytes_per_s,
            "jitter_ms": scenario.jitter_ms,
            "loss_q32": int(scenario.loss * 2**32),
            "proximity": scenario.proximity,
            **{name: self._ffi.cast("uint32_t *", at.ctypes.data) for name, at in arrays.items()},
        }

    def run_until(self, until_ms: int) -> None:
        while self.now_ms < until_ms:
            span_ms = min(until_ms - self.now_ms, _CHUNK_MS)
            self._c.fs_sim_run(self._sim, span_ms)
            self.now_ms += span_ms
            self._collect()
        if self._traffic.out_of_room:
            raise ForeshockError(
                "more messages are in flight than the simulation has room for; "
                f"replay this with: {self.layout.scenario.command}"
            )

    def _collect(self) -> None:
        count = self._ffi.new("uint32_t *")
        sightings = self._c.fs_sim_take_sightings(self._sim, count)
        for each in sightings[0 : count[0]]:
            sighting = Sighting(each.node, each.sender, each.at_ms, each.size)
            self.sightings[each.probe].append(sighting)

    def boot(self, node: int) -> None:
        settings = self.layout.settings_of(node)
        if not self._c.fs_sim_boot(self._sim, node, settings, len(settings)):
            raise ForeshockError("the firmware refused its settings")
        self.live.add(node)

    def kill(self, node: int) -> None:
        self._c.fs_sim_kill(self._sim, node)
        self.live.discard(node)

    def set_gateway(self, is_up: bool) -> None:
        self._c.fs_sim_set_gateway(self._sim, is_up)

    def partition(self, is_cut: bool) -> None:
        """Cut or mend the bridges between the western and the eastern brokers."""
        self._side[:] = self.layout.is_western & is_cut

    def subscribe(self, node: int, topic: bytes) -> bool:
        return bool(self._c.fs_sim_subscribe(self._sim, node, topic))

    def route(self, node: int, key: bytes) -> int:
        """Send a probe to the key's owner. Returns its number in `sightings`."""
        self._probes += 1
        self._c.fs_sim_route(self._sim, node, key, self._probes)
        return self._probes

    def publish(self, node: int, topic: bytes) -> int:
        self._probes += 1
        self._c.fs_sim_publish(self._sim, node, topic, self._probes)
        return self._probes

    def leaves_of(self, node: int) -> set[bytes]:
        ids = self._ffi.new("uint8_t[]", LEAF_SET * ID_SIZE)
        count = self._c.fs_sim_leaves(self._sim, node, ids)
        packed = bytes(ids)
        return {packed[at : at + ID_SIZE] for at in range(0, count * ID_SIZE, ID_SIZE)}

    def links_of(self, node: int) -> dict[bytes, Link]:
        """By topic, for each tree that the node is in."""
        link: Any = self._ffi.new("fs_sim_link *")
        links, index = {}, 0
        while index := self._c.fs_sim_next_link(self._sim, node, index, link):
            links[bytes(link.topic)] = Link(bytes(link.parent), link.subscribed)
        return links

    def unsound_at(self, node: int) -> int:
        return int(self._c.fs_sim_unsound(self._sim, node))

    def take_hop_rules(self) -> list[dict[str, int]]:
        """For each hop of a route, how often each rule has chosen it since the last call."""
        hops: list[dict[str, int]] = []
        more = True
        while more:
            counts = self._ffi.new("uint64_t[]", len(_HOP_RULES))
            more = self._c.fs_sim_take_hop_counts(self._sim, len(hops), counts)
            hops.append(dict(zip(_HOP_RULES, counts, strict=True)))
        return hops

    def traffic(self) -> Traffic:
        sent = self._traffic
        kinds = Counter({record.__name__: sent.to_nodes[kind] for record, kind in KINDS.items()})
        return Traffic(+kinds, sent.to_gateway, sent.bytes_to_nodes)

    @property
    def unsound_at_brokers(self) -> int:
        return int(self._traffic.bad_packets)

    @property
    def overlay_bytes(self) -> int:
        return int(self._c.fs_sim_overlay_size())
