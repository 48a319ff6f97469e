"""Bare overlays on a network whose every delay and loss a test can choose."""

import random
from collections import defaultdict
from functools import cache
from pathlib import Path

from foreshock.fleet import wire
from foreshock.fleet.sources import core_sources, read_sources
from foreshock.fleet.wire import c_codec
from foreshock_codegen.native import load_library

RING = 2**128
TICK_MS = 10


@cache
def library():
    parts = ("base/", "overlay/", "generated/")
    generated = {f"generated/{name}": text for name, text in c_codec.generate_c().items()}
    core = {**core_sources(), **generated}
    own = read_sources(Path(__file__).parent)
    sources = {name: text for name, text in core.items() if name.startswith(parts)}
    return load_library(sources | own, own["rig.h"])


class Rig:
    def __init__(self, count, seed=0):
        self.random = random.Random(seed)
        self.ids = [self.random.randbytes(16) for _ in range(count)]
        self.node_of = {each: node for node, each in enumerate(self.ids)}
        self.on = bytearray(count)
        self.now_ms = 2**32 - 20_000
        self.delay_ms = lambda sender, receiver: 20
        self.is_lost = lambda sender, receiver: False
        self.carries_beacons = True
        self.beacon = None
        self.sent = 0
        self.arrivals = defaultdict(list)
        self._due = defaultdict(list)
        self._routes = 0
        self._ffi, self.c = library().ffi, library().lib
        self._callbacks = (
            self._ffi.callback("rig_sender", self._send),
            self._ffi.callback("rig_receiver", self._deliver),
        )
        self.c.rig_connect(*self._callbacks)

    @property
    def clock(self):
        return self.now_ms % 2**32

    @property
    def live(self):
        return [node for node, is_on in enumerate(self.on) if is_on]

    def _send(self, sender, to, frame, size):
        self.sent += 1
        data = self._ffi.buffer(frame, size)[:]
        if to:
            self._post(sender, self.node_of[self._ffi.buffer(to, 16)[:]], data)
        elif self.carries_beacons:
            self.beacon = (sender, data)
            for receiver in self.live:
                self._post(sender, receiver, data)

    def _post(self, sender, receiver, data):
        if not self.is_lost(sender, receiver):
            delay_ms = -(-self.delay_ms(sender, receiver) // TICK_MS) * TICK_MS
            self._due[self.now_ms + delay_ms].append((receiver, data))

    def _deliver(self, node, frame, size):
        number = wire.decode(self._ffi.buffer(frame, size)[:]).message.digest
        self.arrivals[number].append(node)

    def boot(self, nodes, lon_e7=lambda node: 0):
        for node in nodes:
            self.on[node] = True
            self.c.rig_boot(node, self.ids[node], lon_e7(node), self.clock)
            if self.beacon:
                self._post(self.beacon[0], node, self.beacon[1])

    def run(self, seconds):
        for _ in range(round(seconds * 1000 / TICK_MS)):
            self.now_ms += TICK_MS
            for node, data in self._due.pop(self.now_ms, ()):
                if self.on[node]:
                    self.c.rig_receive(node, data, len(data), self.clock)
            self.c.rig_tick(bytes(self.on), len(self.on), self.clock)

    def route(self, node, key):
        """Returns the list of the nodes where it will have been delivered."""
        self._routes += 1
        self.c.rig_route(node, key, self._routes, self.clock)
        return self.arrivals[self._routes]

    def peers_of(self, node):
        ids = self._ffi.new("uint8_t[]", 128 * 16)
        count, packed = self.c.rig_peers(node, ids), bytes(ids)
        return [self.node_of[packed[at : at + 16]] for at in range(0, 16 * count, 16)]

    def clockwise(self, start, node):
        return (int.from_bytes(self.ids[node]) - int.from_bytes(start)) % RING

    def owner_of(self, key):
        return min(self.live, key=lambda n: min(way := self.clockwise(key, n), RING - way))

    def wrong_leaf_sets(self, members=None):
        members, wrong = members or self.live, []
        for node in members:
            others = sorted(members, key=lambda other: self.clockwise(self.ids[node], other))[1:]
            peers = self.peers_of(node)
            if (peers[:8], peers[-8:]) != (others[:8], others[-8:]):
                wrong.append(node)
        return wrong


def settled(count, seed=0):
    rig = Rig(count, seed)
    rig.boot(range(count))
    rig.run(25)
    assert rig.wrong_leaf_sets() == []
    return rig
