"""What travels on a wire, and which types may meet on one."""

from dataclasses import dataclass
from types import UnionType
from typing import Any, Generic, TypeVar, Union, get_args, get_origin

T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True, slots=True)
class Packet(Generic[T_co]):
    """Branches share one packet, so nobody may change its value."""

    value: T_co
    stream: str
    created: float  # Seconds on the engine's clock, when its first ancestor entered the flow.
    end: bool = False  # The end-of-stream mark: no value, and never shown to handlers or taps.

    @property
    def type(self) -> type[T_co]:
        return type(self.value)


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
