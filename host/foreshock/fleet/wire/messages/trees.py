"""Multicast trees, and the agents' news on them. Kinds 48 to 63."""

from dataclasses import dataclass
from typing import Annotated

from foreshock.fleet.wire.fields import I16, U8, U16, U32, Array, Id, Integer, RingId
from foreshock.fleet.wire.messages.base import MAX_HIDDEN, Carried, Message

TreeIds = Annotated[tuple[bytes, ...], Array(RingId(), 6, borrowed=True)]


@dataclass(frozen=True)
class Subscribe(Message, kind=48):
    """Seeks a parent for the joiner. The depth is the receiver's: 0 until it is pushed down."""

    topic: Id
    joiner: Id
    weight: U16
    shy: U8
    depth: U8


@dataclass(frozen=True)
class Multicast(Message, kind=49):
    """Carries a frame up to a topic's root, or down its tree. One with a life is acknowledged."""

    topic: Id
    serial: U32
    life_ms: U16
    rising: U8
    hops: U8
    frame: Carried


@dataclass(frozen=True)
class MulticastAck(Message, kind=50):
    """The sender has taken charge of a frame."""

    serial: U32


@dataclass(frozen=True)
class Adopt(Message, kind=51):
    """The receiver is, or still is, the sender's child. If it asks, the answer is a Renew."""

    topic: Id
    depth: U8
    asks: U8


@dataclass(frozen=True)
class Renew(Message, kind=52):
    """The sender is still the receiver's child. If it asks, the answer is an Adopt."""

    topic: Id
    weight: U16
    shy: U8
    asks: U8


@dataclass(frozen=True)
class Unsubscribe(Message, kind=53):
    """The sender is not the receiver's child."""

    topic: Id


@dataclass(frozen=True)
class Disown(Message, kind=54):
    """The receiver must find another parent."""

    topic: Id


@dataclass(frozen=True)
class Links(Message, kind=55):
    """Part of a report of the sender's trees, and its parent in each: itself at a root."""

    revision: U16
    first: U8
    total: U8
    topics: TreeIds
    parents: TreeIds


@dataclass(frozen=True)
class News(Message, kind=63):
    """An agent's onset, end or change of level, for its followers. See agent/agent.h."""

    kind: U8
    boot: U16
    step: U16
    height: I16
    verdict: U8
    hidden: Annotated[tuple[int, ...], Array(Integer(1, signed=True), MAX_HIDDEN)]
