"""The Python codec. A frame is: version, kind, the sender's id, the message's fields."""

import zlib
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from foreshock.fleet.wire.fields import ID_SIZE, RingId, WireError, layout, take
from foreshock.fleet.wire.messages import KINDS, SETTINGS_VERSION, WIRE_VERSION, Message, Settings

HEADER_SIZE = 2 + ID_SIZE
SETTINGS_MAGIC = b"FSST"

_BY_KIND = {kind: record for record, kind in KINDS.items()}


@dataclass(frozen=True)
class Frame:
    sender: bytes
    message: Message


def encode(sender: bytes, message: Message) -> bytes:
    return bytes([WIRE_VERSION, KINDS[type(message)]]) + RingId().pack(sender) + _pack(message)


def decode(data: bytes) -> Frame:
    stream = BytesIO(data)
    version, kind = take(stream, 2)
    if version != WIRE_VERSION:
        raise WireError(f"wire version {version}, where this build knows {WIRE_VERSION}")
    record = _BY_KIND.get(kind)
    if record is None:
        raise WireError(f"unknown message kind {kind}")
    sender = take(stream, ID_SIZE)
    values: list[Any] = [field.unpack(stream) for field in layout(record).values()]
    return Frame(sender, record(*values))


def encode_settings(settings: Settings) -> bytes:
    """The stored block: magic, version, the fields' length, the fields, and a CRC-32 of it all."""
    body = _pack(settings)
    block = SETTINGS_MAGIC + bytes([SETTINGS_VERSION]) + len(body).to_bytes(2) + body
    return block + zlib.crc32(block).to_bytes(4)


def _pack(record: Message | Settings) -> bytes:
    fields = layout(type(record))
    return b"".join(field.pack(getattr(record, name)) for name, field in fields.items())
