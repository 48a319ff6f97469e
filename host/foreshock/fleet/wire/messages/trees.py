"""Multicast trees, and the agents' news on them. Kinds 48 to 63."""

from dataclasses import dataclass
from typing import Annotated

from foreshock.fleet.wire.fields import I16, U8, U16, Array, Id, Integer
from foreshock.fleet.wire.messages.base import MAX_HIDDEN, Carried, Message


@dataclass(frozen=True)
class Subscribe(Message, kind=48):
    """The sender is, or still is, the receiver's child in a topic's tree."""

    topic: Id


@dataclass(frozen=True)
class Multicast(Message, kind=49):
    """Carries a frame down a topic's tree."""

    topic: Id
    sequence: U16
    hops: U8
    frame: Carried


@dataclass(frozen=True)
class News(Message, kind=63):
    """An agent's onset, end or change of level, for its followers. See agent/agent.h."""

    kind: U8
    boot: U16
    step: U16
    height: I16
    verdict: U8
    hidden: Annotated[tuple[int, ...], Array(Integer(1, signed=True), MAX_HIDDEN)]
