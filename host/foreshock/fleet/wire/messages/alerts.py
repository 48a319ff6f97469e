"""Between stations, zones' owners and subscribers. Kinds 64 to 71.

An intensity is Modified Mercalli, in tenths. A zone has two keys, and `side` says which.
"""

from dataclasses import dataclass

from foreshock.fleet.wire.fields import I32, I64, U8, U16, Id
from foreshock.fleet.wire.messages.base import Message

NO_ZONE = 0xFFFF
"""The zone of the nodes that are in no other."""


@dataclass(frozen=True)
class ZonePick(Message, kind=64):
    """A station's vote, on its way to a zone's owner or passed on by it. Without UTC, time is 0.

    The pick is age_ms old, and its intensity grew for rising_ms. Intensity 0 counts for nothing.
    """

    zone: U16
    station: Id
    time_ms: I64
    pass_on: U8 = 1
    side: U8 = 0
    intensity: U8 = 0
    age_ms: U16 = 0
    rising_ms: U16 = 0
    lat_e7: I32 = 0
    lon_e7: I32 = 0


@dataclass(frozen=True)
class Alert(Message, kind=65):
    """So many stations agree on at least this intensity. Without UTC, time is 0."""

    zone: U16
    side: U8
    time_ms: I64
    intensity: U8
    stations: U8
    lifetime_s: U16
    drill: U8 = 0
