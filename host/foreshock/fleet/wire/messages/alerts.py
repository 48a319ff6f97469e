"""Between stations, zones' owners and subscribers. Kinds 64 to 71."""

from dataclasses import dataclass

from foreshock.fleet.wire.fields import I64, U16, Id
from foreshock.fleet.wire.messages.base import Message


@dataclass(frozen=True)
class ZonePick(Message, kind=64):
    """A pick inside a zone, on its way to the zone's owner or passed on by it."""

    zone: U16
    station: Id
    time_ms: I64
