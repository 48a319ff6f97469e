"""What the LSTM sees. firmware/agent/features.c gives the same bits on a node."""

from dataclasses import dataclass

import numpy as np

from foreshock_codegen.agent.formats import SIGNAL_BITS, Flags, Ints, saturate

LEADERS = 3
FEATURE_COUNT = 2 + 2 * LEADERS
OWN_HEIGHT, OWN_RISE = 0, 1
LEADER_RECENCY = slice(2, None, 2)
LEADER_HEIGHT = slice(3, None, 2)

_HEIGHT_GAIN = 8
_RISE_GAIN = 16
_AVERAGE_BITS = 3
_FADE_BITS = 5


@dataclass(frozen=True)
class Levels:
    """A surge starts at `onset` and lasts until the level is below `clear`."""

    onset: int
    clear: int


@dataclass(frozen=True)
class Streams:
    """What some nodes measured and heard, each from its start. Levels fit int16."""

    level: Ints
    """[step, node]"""
    heard: Flags
    """[step, node, leader]: that leader's onset arrived just before that step."""
    heard_level: Ints
    """[step, node, leader]: the level that came with it."""


def features_of(streams: Streams, onset_level: int) -> Ints:
    """The LSTM's inputs, [step, node, feature], in the signal format."""
    level = streams.level.astype(np.int32)
    features = np.empty((*level.shape, FEATURE_COUNT), np.int16)
    features[..., OWN_HEIGHT] = _height(level, onset_level)

    average = level[0] << _AVERAGE_BITS
    recency: Ints = np.zeros(streams.heard.shape[1:], np.int32)
    height = np.zeros_like(recency)
    for step, heard in enumerate(streams.heard):
        rise = level[step] - (average >> _AVERAGE_BITS)
        average += rise
        recency[heard] = 1 << SIGNAL_BITS
        height[heard] = _height(streams.heard_level[step][heard], onset_level)
        features[step, :, OWN_RISE] = saturate(rise * _RISE_GAIN)
        features[step, :, LEADER_RECENCY] = recency
        features[step, :, LEADER_HEIGHT] = (height * recency) >> SIGNAL_BITS
        recency = (recency * ((1 << _FADE_BITS) - 1)) >> _FADE_BITS
    return features


def _height(level: Ints, onset_level: int) -> Ints:
    return saturate((level.astype(np.int32) - onset_level) * _HEIGHT_GAIN)
