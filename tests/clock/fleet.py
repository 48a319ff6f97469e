"""Whole nodes, each on its own oscillator, round a broker in memory that delays at random."""

import random
from collections import Counter, deque
from functools import cache
from pathlib import Path

from foreshock.fleet import build, wire
from foreshock.fleet.keys import keyring_of
from foreshock.fleet.sources import core_sources, read_sources
from foreshock.fleet.wire import messages
from foreshock_codegen.native import load_library
from tests.clock.support import EPOCH_MS, Oscillator
from tests.firmware.network import scattered_fleet
from tests.firmware.support import generated_sources

STEP_MS = 20
_DECLARATIONS = """
    size_t probe_node_size(void);
    void *probe_clock(void *);
    int64_t fs_clock_utc(void *, uint32_t);
    uint32_t fs_clock_error(void *, uint32_t);
    int fs_node_init(void *, const uint8_t *, size_t, uint32_t, uint32_t);
    void fs_node_tick(void *, uint32_t);
    void fs_node_sample(void *, const int32_t *, uint32_t);
    void fs_node_receive(void *, const uint8_t *, size_t, uint32_t);
    size_t fs_node_transmit(void *, uint8_t *, size_t, uint32_t);
    void fs_node_pps(void *, uint32_t);
    void fs_node_gnss(void *, int64_t, int32_t, int32_t, uint32_t);
"""


@cache
def _core():
    sources = core_sources() | generated_sources() | read_sources(Path(__file__).parent)
    return load_library(sources, _DECLARATIONS)


def _packets(stream):
    while stream:
        is_long = stream[1] > 127
        end = 2 + stream[1] if not is_long else 3 + stream[1] - 128 + 128 * stream[2]
        yield stream[0], stream[2 + is_long : end]
        stream = stream[end:]


class Node:
    def __init__(self, settings, local):
        self.ffi, self.lib = _core().ffi, _core().lib
        self.id, self.place, self.local = settings.id, (settings.lat_e7, settings.lon_e7), local
        self.state = self.ffi.new("uint64_t[]", self.lib.probe_node_size() // 8 + 1)
        self.out = self.ffi.new("uint8_t[]", 4096)
        self.downlink = deque()
        block = wire.encode_settings(settings)
        assert self.lib.fs_node_init(self.state, block, len(block), 1, local.now) == 0

    def step(self):
        self.local.wait(STEP_MS)
        now = self.local.now
        while self.downlink and self.downlink[0][0] <= self.local.true_ms:
            data = self.downlink.popleft()[1]
            self.lib.fs_node_receive(self.state, data, len(data), now)
        self.lib.fs_node_tick(self.state, now)
        size = self.lib.fs_node_transmit(self.state, self.out, len(self.out), now)
        return bytes(self.out[0:size]) if size else b""

    def pulse(self):
        self.lib.fs_node_pps(self.state, self.local.now)

    def sentence(self, true_ms, place=None):
        self.lib.fs_node_gnss(self.state, EPOCH_MS + true_ms, *place or self.place, self.local.now)

    def sample(self, ug, ago_ms):
        self.lib.fs_node_sample(self.state, ug, (self.local.now - round(ago_ms)) % 2**32)

    @property
    def off_by_ms(self):
        utc_ms = self.lib.fs_clock_utc(self.lib.probe_clock(self.state), self.local.now)
        return utc_ms - self.local.utc_ms

    @property
    def error_ms(self):
        return self.lib.fs_clock_error(self.lib.probe_clock(self.state), self.local.now)


class DriftingFleet:
    def __init__(self, count, ppm=100):
        self.rng = random.Random(count)
        fleet = scattered_fleet(count)
        self.topics, self.sealer = wire.Topics(fleet.spec.name), wire.Sealer(keyring_of(fleet))
        self.nodes = [
            Node(
                build.settings_of(fleet, name),
                Oscillator(self.rng.uniform(-ppm, ppm), self.rng.uniform(0, 2**32)),
            )
            for name in fleet.spec.nodes
        ]
        self.true_ms = 0
        self.gateway_off_by_ms = 0  # None while it is down
        self.heard = []
        self.time_frames = Counter()  # by whether they went between peers

    def run(self, seconds, each_step=lambda: None):
        for _ in range(round(seconds * 1000 / STEP_MS)):
            self.true_ms += STEP_MS
            for node in self.nodes:
                if stream := node.step():
                    for first_byte, body in _packets(stream):
                        self._serve(node, first_byte, body)
            each_step()

    def _send(self, node, data):
        node.downlink.append((self.true_ms + self.rng.uniform(0, 40), data))

    def _publish(self, node, payload):
        length = len(payload) + 3
        self._send(node, bytes([0x30, length % 128 + 128, length // 128]) + b"\0\1t" + payload)

    def _serve(self, node, first_byte, body):
        answers = {1: b"\x20\2\0\0", 8: b"\x90\3" + body[:2] + b"\0", 12: b"\xd0\0"}
        if first_byte >> 4 in answers:
            self._send(node, answers[first_byte >> 4])
        elif first_byte >> 4 == 3:
            end = 2 + int.from_bytes(body[:2])
            topic, payload = body[2:end].decode(), body[end:]
            if first_byte & 2:
                self._send(node, b"\x40\2" + payload[:2])
                payload = payload[2:]
            self._route(node, topic, payload)

    def _route(self, node, topic, payload):
        if 16 <= payload[1] < 24:
            self.time_frames["/up/" not in topic] += 1
        if "/up/" in topic:
            self._hear(node, self.sealer.open(payload))
        for other in self.nodes:
            if topic.endswith("/ring") or topic == self.topics.inbox(other.id):
                self._publish(other, payload)

    def _hear(self, node, opened):
        self.heard.append((node, opened.message))
        if isinstance(opened.message, messages.TimeRequest) and self.gateway_off_by_ms is not None:
            now_ms = EPOCH_MS + self.true_ms + self.gateway_off_by_ms
            reply = messages.TimeReply(opened.message.local_ms, now_ms)
            self._publish(node, self.sealer.answer(opened, reply))

    def last(self, kind, node):
        return [each for sender, each in self.heard if sender is node and type(each) is kind][-1]

    def receiver(self, node, has_pulse=True):
        """For `each_step`: a pulse each second, and its sentence 300 ms later."""

        def each_step():
            if self.true_ms % 1000 == 0 and has_pulse:
                node.pulse()
            elif self.true_ms % 1000 == 300:
                node.sentence(self.true_ms - 300)

        return each_step
