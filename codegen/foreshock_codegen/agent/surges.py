"""The labels that surges give, and the steps at which a prediction counts.

Every array is [step, node].
"""

from dataclasses import dataclass, replace

import numpy as np

from foreshock_codegen.agent.formats import Flags, Ints
from foreshock_codegen.agent.site import MISSING
from foreshock_codegen.agent.streams import Streams, trace

NEVER = np.iinfo(np.int32).max


def onsets_of(surging: Flags) -> Flags:
    """A surge that is under way at the first step has no onset."""
    onsets = np.zeros_like(surging)
    onsets[1:] = surging[1:] & ~surging[:-1]
    return onsets


def warnings_of(probability: Ints, surging: Flags, threshold: int) -> Flags:
    """As on a node: crossings of the threshold; another needs a step below half of it first."""
    above = probability >= threshold
    calm = 2 * probability < threshold
    warnings = np.empty_like(surging)
    armed = np.ones(surging.shape[1:], np.bool_)
    for step in range(len(surging)):
        warnings[step] = armed & above[step] & ~surging[step]
        armed = (armed | calm[step]) & ~above[step] & ~surging[step]
    return warnings


def steps_to_next(events: Flags) -> Ints:
    """How long until the first event after each step, or NEVER."""
    step = np.arange(len(events), dtype=np.int32)[:, None]
    upcoming = np.full(events.shape, NEVER, np.int32)
    upcoming[:-1] = np.minimum.accumulate(np.where(events, step, NEVER)[:0:-1])[::-1]
    return np.where(upcoming == NEVER, NEVER, upcoming - step)


@dataclass(frozen=True)
class Examples:
    """Streams, ready to learn from or to score."""

    features: Ints
    """[step, node, feature]"""
    terms: Ints
    """[step, node, term]"""
    height: Ints
    surging: Flags
    wait: Ints
    """Steps until the next onset."""
    scored: Flags
    """Where a prediction counts: outside surges, with a reading now and all through the horizon."""
    horizon: int

    @property
    def labels(self) -> Flags:
        return self.wait <= self.horizon

    @property
    def has_onsets(self) -> bool:
        """Whether there is one to predict from a step that counts."""
        return bool((self.labels & self.scored).any())

    @property
    def peak(self) -> Ints:
        """The greatest height within the horizon, wherever a prediction counts."""
        peak = np.roll(self.height, -1, axis=0)
        for ahead in range(2, self.horizon + 1):
            np.maximum(peak, np.roll(self.height, -ahead, axis=0), out=peak)
        return peak

    def scored_from(self, step: int) -> "Examples":
        """The same, but predictions before `step` do not count."""
        return replace(self, scored=self.scored & (np.arange(len(self.scored)) >= step)[:, None])


def examples_of(streams: Streams) -> Examples:
    horizon = streams.sites[0].horizon
    height, surging, terms, features = trace(streams)
    missing = streams.level == MISSING
    scored = ~surging & ~missing & (steps_to_next(missing) > horizon)
    scored[-horizon:] = False
    wait = steps_to_next(onsets_of(surging))
    return Examples(features, terms, height, surging, wait, scored, horizon)
