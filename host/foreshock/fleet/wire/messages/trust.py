"""What a node leaves with its broker. Kinds 24 to 31."""

from dataclasses import dataclass

from foreshock.fleet.wire.messages.base import Message


@dataclass(frozen=True)
class Gone(Message, kind=24):
    """A node's will: a broker has lost its connection to it."""
