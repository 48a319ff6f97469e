"""firmware/clock/ on its own, and an oscillator to run it from."""

import re
from dataclasses import dataclass
from functools import cache

from foreshock.fleet.sources import core_sources
from foreshock_codegen.native import load_library

EPOCH_MS = 1_700_000_000_000
_HEADERS = ("clock", "asking", "cadence", "gnss")


@cache
def library():
    sources = core_sources()
    wanted = {name: text for name, text in sources.items() if name.startswith(("clock/", "base/"))}
    headers = "".join(sources[f"clock/{name}.h"] for name in _HEADERS)
    return load_library(wanted, re.sub(r"(?m)^#.*", "", headers))


@dataclass
class Oscillator:
    """A counter that gains `ppm` on true time, which is in milliseconds from 0."""

    ppm: float = 0
    count: float = 0
    true_ms: float = 0

    def wait(self, span_ms):
        self.true_ms += span_ms
        self.count += span_ms * (1 + self.ppm / 1e6)

    @property
    def now(self):
        return int(self.count) % 2**32

    @property
    def utc_ms(self):
        """When the counter last turned."""
        return EPOCH_MS + self.true_ms - self.count % 1


class Clock:
    def __init__(self, ppm=0, boot_ms=0):
        self.ffi, self.lib = library().ffi, library().lib
        self.state = self.ffi.new("fs_clock *")
        self.local = Oscillator(ppm, boot_ms)

    def wait(self, span_ms):
        self.local.wait(span_ms)
        self.lib.fs_clock_tick(self.state, self.local.now)

    def ask(self, up_ms, down_ms, off_by_ms=0, error_ms=0, age_ms=0):
        """A round trip to a clock that is `off_by_ms` ahead, and admits to `error_ms`."""
        asked = self.local.now
        self.wait(up_ms)
        told = round(EPOCH_MS + self.local.true_ms + off_by_ms)
        self.wait(down_ms)
        fix = (told, asked, error_ms)
        return self.lib.fs_clock_take_answer(self.state, fix, age_ms, self.local.now)

    @property
    def off_by_ms(self):
        return self.lib.fs_clock_utc(self.state, self.local.now) - self.local.utc_ms

    @property
    def error_ms(self):
        return self.lib.fs_clock_error(self.state, self.local.now)

    @property
    def is_honest(self):
        return abs(self.off_by_ms) <= self.error_ms

    @property
    def gain_ppm(self):
        return -self.lib.fs_clock_drift_ppb(self.state) / 1000
