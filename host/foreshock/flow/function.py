"""A block from a plain function, with its pins and parameters read from the annotations."""

import inspect
import operator
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial, reduce
from types import NoneType
from typing import Any, get_args, get_origin, get_type_hints

import pydantic

from foreshock.flow.block import Block, Output, Unavailable, receives
from foreshock.flow.context import Context
from foreshock.flow.packet import Batch, Packet, union_members
from foreshock_codegen.files import Settings


def function_block(function: Callable[..., Any]) -> type[Block]:
    """Make a block with the pins `in` and `out`.

    The first argument is the value, or the packet if annotated `Packet[T]`. The others are the
    block's parameters, except one annotated `Context`. Return `T` to map, `T | None` to filter,
    `Iterator[T]` to emit several, or `None` for a sink.
    """
    hints = get_type_hints(function, include_extras=True)
    arguments = inspect.signature(function).parameters
    if not arguments or not hints.keys() >= {*arguments, "return"}:
        raise TypeError(f"{function.__name__} needs an argument, and annotations throughout")
    first, *others = arguments
    wants_packet = get_origin(hints[first]) is Packet
    contexts = [name for name in others if hints[name] is Context]
    fields: dict[str, Any] = {
        name: (hints[name], _default(arguments[name])) for name in others if name not in contexts
    }
    emits_several = get_origin(hints["return"]) in (Iterator, Iterable, Generator)
    emitted = get_args(hints["return"])[0] if emits_several else _without_none(hints["return"])
    carries = get_args(hints[first])[0] if wants_packet else hints[first]

    class FunctionBlock(Block):
        def open(self) -> None:
            keywords = dict(self.params) | dict.fromkeys(contexts, self.context)
            self._call = partial(function, **keywords) if keywords else function

        @receives(carries, pin="in", batch=True)
        def handle(self, batch: Batch[Any]) -> None:
            results: list[Any] = []
            calls = map(self._call, batch.packets() if wants_packet else batch.values)
            if emits_several:
                calls = map(self._emit_each, calls)
            try:
                _map_all(self, calls, batch.values, results)
            finally:
                if emitted is not None:
                    vars(self)["out"].emit_many([each for each in results if each is not None])

        def _emit_each(self, values: Iterable[Any] | None) -> None:
            vars(self)["out"].emit_many(values or ())

    params = pydantic.create_model(function.__name__, __base__=Settings, **fields)
    members = {
        "__annotations__": {"params": params},
        "__doc__": function.__doc__,
        "__module__": function.__module__,
    }
    pins = {} if emitted is None else {"out": Output(emitted)}
    return type(function.__name__, (FunctionBlock,), members | pins)


def _map_all(block: Block, calls: Iterator[Any], values: list[Any], results: list[Any]) -> None:
    """Fill `results` with one for each value, None for poison, calling for no value twice."""
    while len(results) < len(values):
        try:
            results.extend(calls)  # Keeps what came before an exception, and resumes after it.
            if len(results) < len(values):
                raise RuntimeError("the function raised StopIteration")
        except Unavailable as error:
            error.handled = len(results)
            raise
        except Exception as error:
            block.reject(values[len(results)], error)
            results.append(None)


def _default(argument: inspect.Parameter) -> Any:
    return ... if argument.default is argument.empty else argument.default


def _without_none(annotation: Any) -> Any:
    members = [member for member in union_members(annotation) if member is not NoneType]
    return reduce(operator.or_, members) if members else None
