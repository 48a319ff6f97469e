"""The wire format. `messages` describes it once; the Python and C codecs both follow from that."""

from foreshock.fleet.wire.codec import Frame, decode, encode, encode_settings
from foreshock.fleet.wire.fields import WireError
from foreshock.fleet.wire.seal import ForgedError, Opened, Sealer
from foreshock.fleet.wire.topics import GATEWAY_ID, Topics, node_id

__all__ = [
    "GATEWAY_ID",
    "ForgedError",
    "Frame",
    "Opened",
    "Sealer",
    "Topics",
    "WireError",
    "decode",
    "encode",
    "encode_settings",
    "node_id",
]
