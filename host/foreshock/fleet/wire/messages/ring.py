"""The Pastry ring. Kinds 32 to 47."""

from dataclasses import dataclass
from typing import Annotated

from foreshock.fleet.wire.fields import U8, Array, Id, RingId
from foreshock.fleet.wire.messages.base import Carried, Message


@dataclass(frozen=True)
class Beacon(Message, kind=32):
    """The sender offers itself as the way into the ring."""


@dataclass(frozen=True)
class Join(Message, kind=33):
    """Routed towards the joiner's own id; every node on the way tells it of some peers."""

    joiner: Id
    hops: U8


@dataclass(frozen=True)
class Peers(Message, kind=34):
    """Nodes that the sender knows. A welcome is the leaf set that ends a join."""

    welcome: U8
    ids: Annotated[tuple[bytes, ...], Array(RingId(), 16, borrowed=True)]


@dataclass(frozen=True)
class Route(Message, kind=35):
    """Carries a frame to the owner of a key."""

    key: Id
    hops: U8
    frame: Carried
