"""The trees' C code on a ring that is always right, and a network that the test can spoil."""

import heapq
import random
from collections import Counter, defaultdict
from functools import cache
from itertools import count
from pathlib import Path

from foreshock.fleet import wire
from foreshock.fleet.sources import core_sources, read_sources
from foreshock.fleet.wire import messages
from foreshock.fleet.wire.c_codec import generate_c
from foreshock_codegen.native import load_library

TICK_MS = 20
SURE_MS = 60_000
OK, FULL = 0, 3
_MOST_NODES = 256


@cache
def _library():
    own = read_sources(Path(__file__).parent)
    core = {
        name: text
        for name, text in core_sources().items()
        if name.endswith(".h") or name.startswith(("base/", "multicast/"))
    }
    codec = {f"generated/{name}": text for name, text in generate_c().items()}
    return load_library({**core, **codec, **own}, own["bench.h"])


class Bench:
    """Node 0 owns every key until `owners` or its death says otherwise. The clock soon wraps."""

    def __init__(self, size, seed=0, loss=0.0):
        self.ffi, self.c = _library().ffi, _library().lib
        self.random = random.Random(seed)
        self.ids = [self.random.randbytes(16) for _ in range(size)]
        self.node_of = {each: node for node, each in enumerate(self.ids)}
        self.topic = self.random.randbytes(16)
        self.loss = loss
        self.drops = lambda sender, receiver, message: False
        self.blocked = set()
        self.owners = {}
        self.detours = {}
        self.live = set()
        self.sent = []
        self.heard = defaultdict(Counter)
        self.now_ms = 2**32 - 30_000
        self._flying, self._numbers = [], count(1)
        self._hook()
        for node in range(_MOST_NODES):
            self.c.bench_kill(node)
        for node in range(size):
            self.boot(node)

    def _hook(self):
        self._kept = []
        self._buffers = [self.ffi.from_buffer("uint8_t[]", each) for each in self.ids]
        for name in ("next_hop", "send", "route", "deliver", "suspect"):
            kind = self.ffi.typeof(getattr(self.c, f"bench_{name}"))
            self._kept.append(self.ffi.callback(kind, getattr(self, f"_{name}")))
            setattr(self.c, f"bench_{name}", self._kept[-1])

    def _bytes(self, pointer, size=16):
        return self.ffi.buffer(pointer, size)[:]

    def owner_of(self, key):
        owner = self.owners.get(key, self.node_of.get(key))
        return owner if owner in self.live else min(self.live)

    def _next_hop(self, node, key):
        owner = self.owner_of(self._bytes(key))
        return self.ffi.NULL if owner == node else self._buffers[self.detours.get(node, owner)]

    def _suspect(self, node, suspect):
        if self.detours.get(node) == self.node_of[self._bytes(suspect)]:
            del self.detours[node]

    def _send(self, node, to, frame, size):
        if node in self.blocked:
            return False
        self._post(node, self.node_of[self._bytes(to)], self._bytes(frame, size))
        return True

    def _route(self, node, key, frame, size):
        self._post(node, self.owner_of(self._bytes(key)), self._bytes(frame, size))

    def _deliver(self, node, frame, size):
        self.heard[wire.decode(self._bytes(frame, size)).message.time_ms][node] += 1

    def _post(self, sender, receiver, frame):
        message = wire.decode(frame).message
        self.sent.append((sender, receiver, message))
        if self.random.random() >= self.loss and not self.drops(sender, receiver, message):
            arrives_ms = self.now_ms + self.random.randrange(5, 60)
            heapq.heappush(self._flying, (arrives_ms, next(self._numbers), receiver, frame))

    def run(self, seconds):
        for _ in range(round(seconds * 1000 / TICK_MS)):
            self.now_ms += TICK_MS
            self.c.bench_now_ms = self.now_ms % 2**32
            while self._flying and self._flying[0][0] <= self.now_ms:
                *_, node, frame = heapq.heappop(self._flying)
                if node in self.live:
                    self.c.bench_receive(node, frame, len(frame))
            self.c.bench_tick_all()

    def boot(self, node):
        self.c.bench_now_ms = self.now_ms % 2**32
        self.c.bench_boot(node, self.ids[node])
        self.live.add(node)

    def kill(self, *nodes):
        for node in nodes:
            self.c.bench_kill(node)
            self.live.discard(node)

    def inject(self, sender, receiver, message):
        frame = wire.encode(self.ids[sender], message)
        self.c.bench_receive(receiver, frame, len(frame))

    def subscribe(self, nodes, topic=None):
        topic = topic or self.topic
        return [self.c.bench_subscribe(node, topic, topic in self.node_of) for node in nodes]

    def unsubscribe(self, nodes):
        for node in nodes:
            self.c.bench_unsubscribe(node, self.topic)

    def offer(self, node, topic=None, life_ms=SURE_MS):
        """Returns the status, and a count of deliveries by node that fills as the bench runs."""
        number = next(self._numbers)
        frame = wire.encode(self.ids[node], messages.Onset(number, 0))
        status = self.c.bench_publish(node, topic or self.topic, frame, len(frame), life_ms)
        return status, self.heard[number]

    def publish(self, node, topic=None, life_ms=SURE_MS):
        status, heard = self.offer(node, topic, life_ms)
        assert status == OK
        return heard

    def children(self, topic=None):
        """How many each live member of the tree has."""
        counts = {node: self.c.bench_children(node, topic or self.topic) for node in self.live}
        return {node: each for node, each in counts.items() if each >= 0}

    def forwarders(self, topic=None):
        topic = topic or self.topic
        inner = {node for node, each in self.children(topic).items() if each}
        return sorted(inner - {self.owner_of(topic)})

    def sent_of(self, kind):
        return [each for each in self.sent if type(each[2]) is kind]

    def links(self, node):
        buffer, parts = self.ffi.new("uint8_t[]", 512), []
        while size := self.c.bench_links(node, buffer, len(buffer)):
            parts.append(wire.decode(self._bytes(buffer, size)).message)
        return parts
