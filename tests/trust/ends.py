"""The firmware's channels on a wire that records everything."""

from functools import cache
from pathlib import Path

from foreshock.fleet import wire
from foreshock.fleet.keys import Keys
from foreshock.fleet.sources import core_sources, read_sources
from foreshock.fleet.wire import c_codec, messages
from foreshock_codegen.native import load_library

KEYS = Keys(master=bytes(range(32)), fleet_key=bytes(range(32, 64)))
UTC_MS = 1_700_000_000_000
WINDOWS = 32

_PARTS = ("base/", "trust/", "store/settings", "store/crc")


@cache
def core():
    own = read_sources(Path(__file__).parent)
    parts = {name: text for name, text in core_sources().items() if name.startswith(_PARTS)}
    codec = {f"generated/{name}": text for name, text in c_codec.generate_c().items()}
    return load_library(parts | codec | own, own["probe.h"])


class End:
    def __init__(self, world, number, keys):
        self.id = wire.node_id("test", str(number))
        self.world, self.keys = world, keys
        self.has_utc, self.clock_error_ms = world.has_utc, 0
        self.taken = []
        self.epoch = 0
        self._state = core().ffi.new("uint64_t[]", core().lib.probe_end_size() // 8 + 1)
        self._out = core().ffi.new("uint8_t[]", 1024)
        self.status = self.boot()

    def boot(self):
        own = {"fleet_key": self.keys.fleet_key, "previous_key": self.keys.previous_key}
        own["node_key"] = self.keys.node_key(self.id)
        block = wire.encode_settings(messages.Settings(self.id, b"test", *(0,) * 9, (), (), **own))
        self.epoch += 1
        return self.call("boot", block, len(block), self.epoch, self.world.local_ms)

    def call(self, name, *arguments):
        return getattr(core().lib, f"probe_{name}")(self._state, *arguments)

    def _utc(self):
        return UTC_MS + self.world.now_ms + self.clock_error_ms if self.has_utc else -1

    def _output(self, size):
        return core().ffi.buffer(self._out, size)[:]

    def seal(self, to, message=None):
        """By default, a message that differs from all others."""
        self.world.sealed += 1
        frame = wire.encode(self.id, message or messages.TimeRequest(self.world.sealed))
        return self._output(self.call("seal", to, frame, len(frame), self._utc(), self._out))

    def open(self, payload):
        """Returns the destination and the payload of the bounce, if there is one."""
        size = self.call("open", payload, len(payload), self._utc(), self._out)
        output = self._output(abs(size))
        if size > 0:
            self.taken.append(wire.decode(output))
        return (output[:16], output[16:]) if size < 0 else None

    def refusals(self):
        counts = core().ffi.new("uint32_t[3]")
        self.call("counts", counts)
        named = zip(("forged", "stale", "malformed"), counts, strict=True)
        return {name: count for name, count in named if count}

    def password(self):
        return self._output(self.call("password", self._out)).decode()


class World:
    def __init__(self, has_utc=True, boot_ms=0):
        self.has_utc, self.local_ms = has_utc, boot_ms
        self.now_ms = self.sealed = 0
        self.ends, self.recorded = {}, []

    def add(self, count, keys=KEYS):
        ends = [End(self, len(self.ends) + number, keys) for number in range(count)]
        self.ends |= {end.id: end for end in ends}
        return ends

    def wait(self, span_ms):
        self.now_ms += span_ms
        self.local_ms = (self.local_ms + span_ms) % 2**32
        for end in self.ends.values():
            end.call("tick", self.local_ms)

    def carry(self, to, payload):
        """Delivers a payload and its bounces, 20 ms a hop. Returns the number of hops."""
        self.recorded.append((to, payload))
        self.wait(20)
        bounce = self.ends[to].open(payload)
        return 1 + self.carry(*bounce) if bounce else 1

    def send(self, sender, receiver):
        return self.carry(receiver.id, sender.seal(receiver.id))

    def replay_all(self):
        for to, payload in list(self.recorded):
            self.carry(to, payload)
