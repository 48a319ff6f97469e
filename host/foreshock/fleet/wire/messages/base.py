"""What all messages share."""

from typing import Annotated

from foreshock.fleet.wire.fields import Array, Integer

WIRE_VERSION = 1

MAX_ZONES_PER_NODE = 8
MAX_HIDDEN = 64

Carried = Annotated[bytes, Array(Integer(1), 27 + MAX_HIDDEN, bytes)]
"""A whole frame inside another, whose sender is where it came from. News is the longest."""

KINDS: dict[type["Message"], int] = {}


class Message:
    """A subclass is a frozen dataclass whose fields are in wire order."""

    def __init_subclass__(cls, *, kind: int) -> None:
        assert kind not in KINDS.values(), f"kind {kind} is taken"
        KINDS[cls] = kind
