"""The firmware's MQTT client alone, and fleets with brokers of their own."""

import time
import tomllib
from functools import cache
from pathlib import Path

from foreshock.fleet.fleet import Fleet
from foreshock.fleet.mosquitto import broker_files
from foreshock.fleet.schema import FleetFile
from foreshock.fleet.sources import core_sources, read_sources
from foreshock.fleet.starter import starter_text
from foreshock.tools.broker import free_port, run_mosquitto
from foreshock_codegen.files import validate
from foreshock_codegen.native import load_library

BEST_EFFORT, RETAINED, DURABLE = range(3)
_CONNECTED, _MESSAGE = 1, 2


@cache
def _library():
    own = read_sources(Path(__file__).parent)
    parts = ("mqtt/", "base/")
    core = {name: text for name, text in core_sources().items() if name.startswith(parts)}
    return load_library({**core, **own}, own["probe.h"])


class Client:
    """Subscribes to "in" in each session. `line` takes what it sent and returns what it gets."""

    def __init__(self, line, *, brokers=1, seed=0, boot_ms=0, login=("", "")):
        self._ffi, self._lib = _library().ffi, _library().lib
        self._state = self._ffi.new("uint64_t[]", self._lib.probe_size() // 8 + 1)
        self._buffer, self._size = self._ffi.new("uint8_t[2048]"), self._ffi.new("size_t *")
        self._login, self._boot_ms = [text.encode() for text in login], boot_ms
        self._lib.probe_init(self._state, brokers, seed, boot_ms)
        self.line, self.elapsed_ms, self.bytes_per_step = line, 0, 2048
        self.sessions, self.messages = 0, []

    def run(self, seconds, step_ms=100):
        for _ in range(round(seconds * 1000 / step_ms)):
            self._lib.probe_tick(self._state, *self._login, self._now())
            size = self._lib.probe_transmit(self._state, self._buffer, self.bytes_per_step)
            self.receive(self.line(self._ffi.buffer(self._buffer, size)[:], self.elapsed_ms))
            self.elapsed_ms += step_ms

    def receive(self, data):
        for byte in data:
            kind = self._lib.probe_receive(self._state, byte, self._now(), self._buffer, self._size)
            if kind == _CONNECTED:
                self.sessions += 1
                assert self._lib.probe_subscribe(self._state, b"in")
            elif kind == _MESSAGE:
                self.messages.append(self._ffi.buffer(self._buffer, self._size[0])[:])

    def publish(self, payload, how=DURABLE):
        return bool(self._lib.probe_publish(self._state, b"out", payload, len(payload), how))

    def __getattr__(self, name):
        return getattr(self._lib, f"probe_{name}")(self._state)

    def _now(self):
        return (self._boot_ms + self.elapsed_ms) % 2**32


def fleet_with_brokers(count, file=None, **keys):
    document = tomllib.loads(starter_text("test"))
    ports = set()
    while len(ports) < count:
        ports.add(free_port())
    document["brokers"] = [{"port": port, **keys} for port in ports]
    return Fleet(validate(document, FleetFile), file)


def fleet_broker(fleet, index, **more_files):
    files = {**broker_files(fleet, index, private=True), **more_files}
    return run_mosquitto(files, fleet.spec.brokers[index].port)


def wait_for(done, action):
    deadline = time.monotonic() + 60
    while not done():
        assert time.monotonic() < deadline
        action()
