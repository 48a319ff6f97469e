"""Surges, onsets and warnings as firmware/agent/agent.c tracks them, and the labels they give.

Every array is [step, node].
"""

from dataclasses import dataclass

import numpy as np

from foreshock_codegen.agent.features import Levels, Streams, features_of
from foreshock_codegen.agent.formats import Flags, Ints

NEVER = np.iinfo(np.int32).max


def surges_of(level: Ints, levels: Levels) -> Flags:
    surging = np.empty(level.shape, np.bool_)
    before = np.zeros(level.shape[1:], np.bool_)
    for step, now in enumerate(level):
        before = surging[step] = now >= np.where(before, levels.clear, levels.onset)
    return surging


def onsets_of(surging: Flags) -> Flags:
    onsets = surging.copy()
    onsets[1:] &= ~surging[:-1]
    return onsets


def warnings_of(probability: Ints, surging: Flags, threshold: int) -> Flags:
    """Crossings of the threshold; another needs a calm step below half of it first."""
    above = probability >= threshold
    calm = 2 * probability < threshold
    warnings = np.empty_like(surging)
    armed = np.ones(surging.shape[1:], np.bool_)
    for step in range(len(surging)):
        warnings[step] = armed & above[step] & ~surging[step]
        armed = (armed | calm[step]) & ~above[step] & ~surging[step]
    return warnings


def steps_to_onset(onsets: Flags) -> Ints:
    """How long until the first onset after each step, or NEVER."""
    step = np.arange(len(onsets), dtype=np.int32)[:, None]
    upcoming = np.full(onsets.shape, NEVER, np.int32)
    upcoming[:-1] = np.minimum.accumulate(np.where(onsets, step, NEVER)[:0:-1])[::-1]
    return np.where(upcoming == NEVER, NEVER, upcoming - step)


@dataclass(frozen=True)
class Examples:
    """Streams, ready to learn from or to score."""

    features: Ints
    surging: Flags
    wait: Ints
    """Steps until the next onset."""
    horizon: int

    @property
    def labels(self) -> Flags:
        return self.wait <= self.horizon

    @property
    def scored(self) -> Flags:
        """Where a prediction counts: outside surges, with the whole horizon on record."""
        scored = ~self.surging
        scored[-self.horizon :] = False
        return scored


def examples_of(streams: Streams, levels: Levels, horizon: int) -> Examples:
    surging = surges_of(streams.level, levels)
    wait = steps_to_onset(onsets_of(surging))
    return Examples(features_of(streams, levels.onset), surging, wait, horizon)
