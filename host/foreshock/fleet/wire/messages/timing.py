"""Keeping UTC. Kinds 16 to 23."""

from dataclasses import dataclass

from foreshock.fleet.wire.fields import I64, U32
from foreshock.fleet.wire.messages.base import Message


@dataclass(frozen=True)
class TimeRequest(Message, kind=16):
    """A node asks the gateway or a peer for UTC."""

    local_ms: U32


@dataclass(frozen=True)
class TimeReply(Message, kind=17):
    """The gateway's answer, with the request's local time echoed."""

    local_ms: U32
    time_ms: I64


@dataclass(frozen=True)
class PeerTime(Message, kind=18):
    """A peer's answer: within `error_ms`, and `age_ms` after the gateway or GNSS told it."""

    local_ms: U32
    time_ms: I64
    error_ms: U32
    age_ms: U32
