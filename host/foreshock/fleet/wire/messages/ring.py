"""The Pastry ring. Kinds 32 to 47."""

from dataclasses import dataclass
from typing import Annotated

from foreshock.fleet.wire.fields import I32, U8, U16, U32, Array, Id, RingId
from foreshock.fleet.wire.messages.base import Carried, Message

Ids = Annotated[tuple[bytes, ...], Array(RingId(), 16, borrowed=True)]


@dataclass(frozen=True)
class Beacon(Message, kind=32):
    """The sender offers itself, and some of its peers, as ways into the ring."""

    ids: Ids


@dataclass(frozen=True)
class Join(Message, kind=33):
    """Routed towards the joiner's own id; every node on the way tells it of some peers."""

    joiner: Id
    hops: U8


@dataclass(frozen=True)
class Peers(Message, kind=34):
    """Answers a Join with a table row (0), with the leaves (1), or with "try again soon" (2)."""

    welcome: U8
    ids: Ids


@dataclass(frozen=True)
class Route(Message, kind=35):
    """Carries a frame to the owner of a key. Unless serial is 0, each hop is acknowledged."""

    serial: U32
    hops: U8
    # The last four bytes of a node nearer to the key, which the sender found silent; or 0.
    passed: U32
    key: Id
    frame: Carried


@dataclass(frozen=True)
class RouteAck(Message, kind=36):
    """The sender has taken charge of that Route."""

    serial: U32
    hops: U8


@dataclass(frozen=True)
class Probe(Message, kind=37):
    """Asks for a sign of life, and for the table entries that the sender's columns lack."""

    sent_ms: U16
    lat_e7: I32
    lon_e7: I32
    # 1: and probe me if I can be of use. 2: the columns are of row 0. 3: send the whole row
    # instead. 4: send the leaves instead. 5: as 4, and ask for mine.
    ask: U8
    # A bit for each filled cell, in the row of the first digit at which the two ids differ.
    columns: U16


@dataclass(frozen=True)
class ProbeReply(Message, kind=38):
    """Answers a Probe, and echoes its sent_ms and ask."""

    sent_ms: U16
    lat_e7: I32
    lon_e7: I32
    ask: U8
    ids: Ids


@dataclass(frozen=True)
class Heartbeat(Message, kind=39):
    """To a neighbour on the ring, with a digest of the leaves that both should have."""

    clockwise: U8
    digest: U32


@dataclass(frozen=True)
class Obituary(Message, kind=40):
    """The sender's neighbour has stopped answering, or the sender itself is leaving."""

    node: Id
