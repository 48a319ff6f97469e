"""Who is who on the broker. firmware/node/uplink.c spells the same topics."""

import hashlib
from dataclasses import dataclass

from foreshock.fleet.wire.fields import ID_SIZE

GATEWAY_ID = bytes(ID_SIZE)


def node_id(fleet: str, name: str) -> bytes:
    """A hash, so that ids spread evenly round the ring."""
    return hashlib.blake2s(f"{fleet}/{name}".encode(), digest_size=ID_SIZE).digest()


@dataclass(frozen=True)
class Topics:
    fleet: str

    @property
    def uplink(self) -> str:
        """Matches all that nodes send to the gateway: .../up/NODE/MESSAGE."""
        return f"foreshock/{self.fleet}/up/#"

    def reports_of(self, node: bytes) -> str:
        """How the topics start on which one node sends to the gateway."""
        return f"foreshock/{self.fleet}/up/{node.hex()}/"

    def inbox(self, node: bytes) -> str:
        return f"foreshock/{self.fleet}/inbox/{node.hex()}"
