"""Where a store, or any other owner, takes part in the engine's work."""

from dataclasses import dataclass
from typing import Any

from foreshock.flow.packet import Packet


@dataclass(frozen=True)
class DeadLetter:
    block: str
    pin: str | None  # The input it came by; None if a poll, timer or flush rejected it.
    packet: Packet[Any]
    error: str


class Hooks:
    """The defaults keep nothing. An exception from a hook reaches the owner when the step ends."""

    def dead_letter(self, letter: DeadLetter) -> None:
        """A poison packet has been counted and logged, and will not be tried again."""

    def intake_open(self) -> bool:
        """Asked every step. While False, no source is polled and no source's timer fires."""
        return True
