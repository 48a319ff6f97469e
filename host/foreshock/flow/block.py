"""What the author of a block sees: the base class and its pins."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_type_hints

from foreshock.flow.context import Context
from foreshock_codegen.files import Settings

T = TypeVar("T")
Handler = TypeVar("Handler", bound=Callable[..., None])


class Output(Generic[T]):
    """Declares an output pin: `events = Output(Event)`. The engine gives each block its own."""

    def __init__(self, carries: type[T]) -> None:
        self.carries = carries

    def emit(self, value: T, *, stream: str | None = None) -> None:
        """Send a value on, with the stream and creation time of the packet being handled.

        From a poll, a timer or a flush, those are the block's name and the present time.
        """
        raise RuntimeError("emit() belongs to a running block: call it through self")


@dataclass(frozen=True)
class Input:
    carries: Any
    method: str


def receives(carries: Any, *, pin: str | None = None) -> Callable[[Handler], Handler]:
    """Make a method the handler of an input pin, named after the method unless `pin` is given."""

    def declare(handler: Handler) -> Handler:
        vars(handler)["input_pin"] = (pin or handler.__name__, carries)
        return handler

    return declare


class Block:
    """A step of a flow. Annotate `params` with a `Settings` subclass to take parameters."""

    params: Settings

    def __init__(self, params: Settings, context: Context) -> None:
        self.params = params
        self.context = context

    def open(self) -> None:
        """Set up state, files and timers. An exception here stops the flow from starting."""

    def poll(self) -> None:
        """Override to be a source: emit what has arrived, without waiting. Runs every step."""

    def flush(self) -> None:
        """Every input has ended: emit what is still held."""

    def close(self) -> None:
        """Release what `open` took. Runs even if the flow never finished."""


@dataclass(frozen=True)
class Signature:
    """All that can be known of a kind of block without making one."""

    params: type[Settings]
    inputs: dict[str, Input]
    outputs: dict[str, Any]

    @classmethod
    def of(cls, kind: type[Block]) -> "Signature":
        inputs, outputs = {}, {}
        for name, member in inspect.getmembers(kind):
            if isinstance(member, Output):
                outputs[name] = member.carries
            elif declared := getattr(member, "input_pin", None):
                pin, carries = declared
                inputs[pin] = Input(carries, name)
        return cls(get_type_hints(kind)["params"], inputs, outputs)
