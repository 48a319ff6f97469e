"""The types that a message's fields can have, each with its bytes and its C spelling."""

import re
from dataclasses import dataclass
from io import BytesIO
from typing import Annotated, Any

ID_SIZE = 16


class WireError(ValueError):
    """Bytes that are no message, or a value that doesn't fit its field."""


def take(stream: BytesIO, size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise WireError("the message is cut short")
    return data


@dataclass(frozen=True)
class Integer:
    """Big-endian, two's complement."""

    max_size: int
    signed: bool = False

    @property
    def c_type(self) -> str:
        return f"{'' if self.signed else 'u'}int{8 * self.max_size}_t"

    def pack(self, value: int) -> bytes:
        try:
            return value.to_bytes(self.max_size, signed=self.signed)
        except OverflowError:
            raise WireError(f"{value} does not fit {self.c_type}") from None

    def unpack(self, stream: BytesIO) -> int:
        return int.from_bytes(take(stream, self.max_size), signed=self.signed)


@dataclass(frozen=True)
class RingId:
    """A point on the overlay's ring: a node's id or a key."""

    max_size: int = ID_SIZE
    c_type: str = "fs_id"

    def pack(self, value: bytes) -> bytes:
        if len(value) != ID_SIZE:
            raise WireError(f"an id has {ID_SIZE} bytes, not {len(value)}")
        return value

    def unpack(self, stream: BytesIO) -> bytes:
        return take(stream, ID_SIZE)


@dataclass(frozen=True)
class Array:
    """A count in one byte, then that many items.

    In C, `borrowed` ids are pointed to rather than held, so they don't swell every message.
    """

    item: Integer | RingId
    capacity: int
    container: type[bytes] | type[tuple[Any, ...]] = tuple
    borrowed: bool = False

    @property
    def max_size(self) -> int:
        return 1 + self.capacity * self.item.max_size

    def pack(self, values: Any) -> bytes:
        return bytes([self._checked(len(values))]) + b"".join(map(self.item.pack, values))

    def unpack(self, stream: BytesIO) -> Any:
        count = self._checked(take(stream, 1)[0])
        items: list[Any] = [self.item.unpack(stream) for _ in range(count)]
        return self.container(items)

    def _checked(self, count: int) -> int:
        if count > self.capacity:
            raise WireError(f"{count} items where at most {self.capacity} fit")
        return count


FieldType = Integer | RingId | Array

U8 = Annotated[int, Integer(1)]
U16 = Annotated[int, Integer(2)]
U32 = Annotated[int, Integer(4)]
I16 = Annotated[int, Integer(2, signed=True)]
I32 = Annotated[int, Integer(4, signed=True)]
I64 = Annotated[int, Integer(8, signed=True)]
Id = Annotated[bytes, RingId()]


def layout(record: type) -> dict[str, FieldType]:
    """A dataclass's fields in wire order."""
    return {name: hint.__metadata__[0] for name, hint in record.__annotations__.items()}


def wire_name(record: type) -> str:
    """The name in topics and in C: TimeRequest is time_request."""
    return re.sub(r"(?<!^)(?=[A-Z])", "_", record.__name__).lower()
