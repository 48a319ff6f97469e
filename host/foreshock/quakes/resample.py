"""Evenly sampled stretches of a signal, and their values at any other rate."""

from dataclasses import dataclass

import numpy as np

from foreshock.quakes.earth import Floats

# A longer kernel would filter more sharply, but ring further ahead of an onset and move its pick.
_LOBES = 3
_BLOCK_TAPS = 1 << 18  # bounds the memory that one step takes


@dataclass(frozen=True, eq=False)
class Segment:
    """Samples without a gap."""

    start: float
    rate_hz: float
    samples: Floats

    @property
    def end(self) -> float:
        """When the sample after the last one would be due."""
        return self.start + len(self.samples) / self.rate_hz

    def resample_into(self, out: Floats, rate_hz: float, start: float) -> None:
        """Fill those `out[i]`, due at `start + i / rate_hz`, that this segment covers."""
        step = self.rate_hz / rate_hz
        positions = (start - self.start) * self.rate_hz + np.arange(len(out)) * step
        covered = np.flatnonzero((positions >= -0.5) & (positions < len(self.samples) - 1e-3))
        stretch = max(1.0, step)  # when decimating, cut off at the new Nyquist frequency
        block = max(1, int(_BLOCK_TAPS / (2 * _LOBES * stretch)))
        for first in range(0, len(covered), block):
            rows = covered[first : first + block]
            out[rows] = self._interpolate(positions[rows], stretch)

    def _interpolate(self, positions: Floats, stretch: float) -> Floats:
        """Lanczos interpolation. The end samples are held, so an edge makes no step."""
        reach = int(np.ceil(_LOBES * stretch))
        taps = np.floor(positions).astype(np.int64)[:, None] + np.arange(1 - reach, reach + 1)
        lag = (taps - positions[:, None]) / stretch
        weights = np.where(np.abs(lag) < _LOBES, np.sinc(lag) * np.sinc(lag / _LOBES), 0.0)
        values = self.samples.take(taps, mode="clip")
        return np.asarray((weights * values).sum(axis=1) / weights.sum(axis=1))


def join(segments: list[Segment]) -> list[Segment]:
    """In order of time, with overlaps cut from the later segment and abutting ones made one."""
    joined: list[Segment] = []
    for segment in sorted(segments, key=lambda each: (each.start, -each.end)):
        if joined:
            last = joined[-1]
            overlap = (last.end - segment.start) * segment.rate_hz
            skip = max(0, round(overlap))
            rest = segment.samples[skip:]
            if segment.rate_hz == last.rate_hz and abs(overlap - skip) < 0.1:
                joined[-1] = Segment(last.start, last.rate_hz, np.concatenate([last.samples, rest]))
                continue
            segment = Segment(segment.start + skip / segment.rate_hz, segment.rate_hz, rest)
        if len(segment.samples):
            joined.append(segment)
    return joined
