"""One sensor: dates its samples, and turns them into what a node would report."""

from collections import deque
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from foreshock.fleet import wire
from foreshock.fleet.detector import Detector
from foreshock.fleet.sources import core_sources
from foreshock.fleet.wire import c_codec, messages
from foreshock.gateway.waveforms import M_S2_PER_MICRO_G
from foreshock.quakes.earth import Floats
from foreshock.quakes.model import Heartbeat, Pick, Shaking, Station
from foreshock_codegen.native import Library, load_library

_PARTS = ("base/", "detector/", "store/settings.", "store/crc.")
_DECLARATIONS = """
    size_t fs_station_size(void);
    int fs_station_init(void *station, const uint8_t *settings, size_t size);
    bool fs_station_feed(void *station, uint32_t rate_mhz, const void *samples, const void *at_ms,
                         size_t count, void *rows);
"""
_HEARTBEAT_EVERY_S = 10.0
_RATE_PACKETS = 60
_RATE_TOLERANCE = 0.125  # A packet's period that is further from the stated one spans a gap.


@cache
def detector_library() -> Library:
    sources = {name: text for name, text in core_sources().items() if name.startswith(_PARTS)}
    sources |= {f"generated/{name}": text for name, text in c_codec.generate_c().items()}
    sources["station.c"] = Path(__file__).with_name("detector.c").read_text(encoding="utf-8")
    return load_library(sources, _DECLARATIONS)


class Device:
    def __init__(self, station: Station, detector: Detector, rate_hz: float) -> None:
        self.stated_rate_hz = rate_hz
        self._station = station
        self._core = detector_library()
        self._state = self._core.ffi.new("uint64_t[]", self._core.lib.fs_station_size() // 8 + 1)
        settings = messages.Settings(
            id=wire.GATEWAY_ID,
            fleet=b"openeew",
            lat_e7=0,
            lon_e7=0,
            site=(),
            leaders=(),
            **detector.on_wire(round(rate_hz)),
        )
        block = wire.encode_settings(settings)
        if self._core.lib.fs_station_init(self._state, block, len(block)) != 0:
            raise ValueError(f"the detector's settings don't suit a rate of {rate_hz:g} Hz")
        self._periods: deque[float] = deque(maxlen=_RATE_PACKETS)
        self._end = self._heartbeat = -np.inf
        self._pick: float | None = None

    def feed(
        self, micro_g: Floats, end: float, clock_error: float
    ) -> Iterator[Pick | Shaking | Heartbeat]:
        """`end` is the last sample's time. A packet that is repeated or overtaken is ignored."""
        if self._end - _HEARTBEAT_EVERY_S < end <= self._end:
            return
        period = self._period(len(micro_g), end)
        times = end - period * np.arange(len(micro_g))[::-1]
        rows = np.empty((len(times), 5), np.uint32)
        arrays = np.rint(micro_g).astype(np.int32), (times * 1e3 % 2**32).astype(np.uint32)
        buffers = (self._core.ffi.from_buffer(each.data) for each in arrays)
        output = self._core.ffi.from_buffer(rows.data)
        listening = self._core.lib.fs_station_feed(
            self._state, round(1e3 / period), *buffers, len(rows), output
        )
        here = self._station
        if listening and abs(end - self._heartbeat) >= _HEARTBEAT_EVERY_S:
            self._heartbeat = end
            yield Heartbeat(here.id, end, here.lat, here.lon)
        for time, row in zip(times.tolist(), rows.tolist(), strict=True):
            picked, on, ratio_q8, peak_ug, peak_um_s = row
            if picked:
                self._pick = time
                yield Pick(here.id, time, here.lat, here.lon, ratio_q8 / 256, clock_error + period)
            elif self._pick is not None and (not on or time == end):
                peaks = peak_ug * M_S2_PER_MICRO_G, peak_um_s / 1e6
                yield Shaking(here.id, self._pick, time - self._pick, *peaks)
                self._pick = self._pick if on else None

    def _period(self, count: int, end: float) -> float:
        """These sensors run up to a few percent off their stated rate."""
        measured, self._end = (end - self._end) / count, end
        if abs(measured * self.stated_rate_hz - 1) < _RATE_TOLERANCE:
            self._periods.append(measured)
        return float(np.median(self._periods)) if self._periods else 1 / self.stated_rate_hz
