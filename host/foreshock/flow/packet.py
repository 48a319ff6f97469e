"""What travels on a wire, and which types may meet on one."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, is_dataclass
from types import UnionType
from typing import Any, Generic, TypeVar, Union, get_args, get_origin

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True, slots=True)
class Packet(Generic[T_co]):
    """Branches share one packet, so nobody may change its value."""

    value: T_co
    stream: str
    created: float  # Seconds on the engine's clock, when its first ancestor entered the flow.
    end: bool = False  # The end-of-stream mark. It has no value; a block meets it in `end_of`.

    @property
    def type(self) -> type[T_co]:
        return type(self.value)


@dataclass(slots=True)
class Batch(Generic[T]):
    """Consecutive packets of one stream and time. Branches share `values`: never change it."""

    values: list[T]
    stream: str
    created: float
    mark: int = 0  # If not 0, there are no values: this is the end mark with that serial number.

    def __len__(self) -> int:
        return len(self.values)

    def packets(self) -> Iterator[Packet[T]]:
        return (Packet(value, self.stream, self.created) for value in self.values)

    def part(self, start: int, stop: int | None = None) -> "Batch[T]":
        return Batch(self.values[start:stop], self.stream, self.created)


@dataclass(frozen=True)
class PacketType:
    """A class whose values can be stored, sent and shown. Plain forms may nest other such types."""

    name: str
    kind: type[Any]
    to_plain: Callable[[Any], Any]
    from_plain: Callable[[Any], Any]


_TYPES_BY_NAME: dict[str, PacketType] = {}
_TYPES_BY_CLASS: dict[type[Any], PacketType] = {}


def packet_type(
    name: str,
    *,
    to_plain: Callable[[Any], Any] | None = None,
    from_plain: Callable[[Any], Any] | None = None,
) -> Callable[[type[T]], type[T]]:
    """Register a dataclass, or any class given both functions, under a lasting name."""

    def register(kind: type[T]) -> type[T]:
        if not is_dataclass(kind) and not (to_plain and from_plain):
            raise TypeError(f"{kind.__name__} is no dataclass: give to_plain and from_plain")
        # The same class may come again, when its file is loaded anew.
        if (known := _TYPES_BY_NAME.get(name)) and known.kind.__qualname__ != kind.__qualname__:
            raise TypeError(f"the packet type {name!r} is already {known.kind.__qualname__}")
        _TYPES_BY_NAME[name] = _TYPES_BY_CLASS[kind] = PacketType(
            name, kind, to_plain or _init_fields, from_plain or (lambda plain: kind(**plain))
        )
        return kind

    return register


def packet_type_named(name: str) -> PacketType | None:
    return _TYPES_BY_NAME.get(name)


def packet_type_of(kind: type[Any]) -> PacketType | None:
    return _TYPES_BY_CLASS.get(kind)


def _init_fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value) if field.init}


@packet_type("container")
@dataclass(frozen=True, slots=True, init=False)
class Container:
    """A value that nests packets, under the stream id and time of the packet that carries it."""

    packets: tuple[Packet[Any], ...]

    def __init__(self, packets: Iterable[Packet[Any]]) -> None:
        object.__setattr__(self, "packets", tuple(packets))

    @property
    def values(self) -> list[Any]:
        return [packet.value for packet in self.packets]

    def leaves(self) -> Iterator[Packet[Any]]:
        """The packets at every depth that are not containers themselves, in order."""
        for packet in self.packets:
            if isinstance(packet.value, Container):
                yield from packet.value.leaves()
            else:
                yield packet


def accepts(wanted: Any, given: Any) -> bool:
    """Whether every value of the type `given` is also a `wanted`."""
    if wanted in (object, Any) or wanted == given:
        return True
    if len(given_members := union_members(given)) > 1:
        return all(accepts(wanted, member) for member in given_members)
    if len(wanted_members := union_members(wanted)) > 1:
        return any(accepts(member, given) for member in wanted_members)
    given = get_origin(given) or given
    return isinstance(wanted, type) and isinstance(given, type) and issubclass(given, wanted)


def union_members(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def type_name(annotation: Any) -> str:
    return " | ".join(
        member.__name__ if isinstance(member, type) else str(member)
        for member in union_members(annotation)
    )
