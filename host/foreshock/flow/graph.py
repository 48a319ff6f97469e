"""The static check: from a `FlowSpec` to a graph known to be sound, opening nothing."""

import difflib
import graphlib
import itertools
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from foreshock.flow.block import Block, Signature
from foreshock.flow.packet import accepts, type_name
from foreshock.flow.registry import Registry
from foreshock.flow.spec import BlockSpec, FlowSpec, RestartSpec, WhenFull
from foreshock_codegen.errors import InputError
from foreshock_codegen.files import Settings, validate


class Pin(NamedTuple):
    block: str
    name: str

    def __str__(self) -> str:
        return f"{self.block}.{self.name}"


class Wire(NamedTuple):
    source: Pin
    target: Pin

    def __str__(self) -> str:
        return f"{self.source} -> {self.target}"


@dataclass(frozen=True)
class Placement:
    """One use of a kind of block."""

    kind: type[Block]
    signature: Signature
    params: Settings
    queue_size: int | None = None
    when_full: WhenFull = "wait"


@dataclass(frozen=True)
class Graph:
    blocks: Mapping[str, Placement]  # Every block comes after all that feed it.
    wires: tuple[Wire, ...]
    queue_size: int
    restart: RestartSpec = field(default_factory=RestartSpec)

    def unfed(self) -> list[str]:
        """Blocks with inputs but no wire to any of them: legal, and usually an oversight."""
        fed = {wire.target.block for wire in self.wires}
        return [
            name
            for name, block in self.blocks.items()
            if block.signature.inputs and name not in fed
        ]


def check(
    spec: FlowSpec, registry: Registry | None = None, *, file: Path | None = None, place: str = ""
) -> Graph:
    """Raise InputError at the first mistake. `place` is the key of the flow within `file`."""
    registry = (registry or Registry()).with_plugins(spec.plugins, file)
    prefix = f"{place}." if place else ""
    blocks = {
        name: _place_block(name, block, registry, file, f"{prefix}blocks.{name}")
        for name, block in spec.blocks.items()
    }
    wires: list[Wire] = []
    for index, text in enumerate(spec.wires):
        with _located(file, f"{prefix}wires[{index}]"):
            for wire in _parse_wires(text, blocks):
                if wire in wires:
                    raise InputError(f"{wire} is wired twice", remedy="Remove one of the two.")
                wires.append(wire)
    with _located(file, f"{prefix}wires"):
        order = _upstream_first(blocks, wires)
    return Graph(
        {name: blocks[name] for name in order}, tuple(wires), spec.queue_size, spec.restart
    )


def find_pin(text: str, side: Literal["input", "output"], blocks: Mapping[str, Placement]) -> Pin:
    """Resolve "block.pin", or "block" where it has only one pin on that side."""
    block, dot, pin = text.partition(".")
    if block not in blocks:
        raise InputError(f"there is no block {block!r}", remedy=_suggest(block, blocks))
    signature = blocks[block].signature
    pins = list(signature.inputs if side == "input" else signature.outputs)
    if not pins:
        raise InputError(
            f"{block!r} has no {side}", remedy="A wire runs from an output to an input."
        )
    if not dot and len(pins) > 1:
        choices = ", ".join(f"{block}.{name}" for name in pins)
        raise InputError(f"{block!r} has several {side}s", remedy=f"Name one of: {choices}.")
    if dot and pin not in pins:
        raise InputError(f"{block!r} has no {side} {pin!r}", remedy=_suggest(pin, pins))
    return Pin(block, pin or pins[0])


def _place_block(
    name: str, spec: BlockSpec, registry: Registry, file: Path | None, place: str
) -> Placement:
    if not re.fullmatch(r"[\w-]+", name):
        remedy = "Use only letters, digits, _ and -."
        raise InputError(f"{name!r} cannot name a block", file=file, place=place, remedy=remedy)
    kind = registry.find(spec.kind)
    if kind is None:
        raise InputError(
            f"there is no kind of block {spec.kind!r}",
            file=file,
            place=f"{place}.kind",
            remedy=_suggest(spec.kind, registry.names()),
        )
    signature = Signature.of(kind)
    params = validate(spec.model_extra, signature.params, file=file, place=place)
    return Placement(kind, signature, params, spec.queue_size, spec.when_full or "wait")


def _parse_wires(text: str, blocks: Mapping[str, Placement]) -> Iterator[Wire]:
    ends = [end.strip() for end in text.split("->")]
    if len(ends) < 2 or not all(ends):
        raise InputError(f"{text!r} is not a wire", remedy='Write "block.pin -> block.pin".')
    for start, end in itertools.pairwise(ends):
        source, target = find_pin(start, "output", blocks), find_pin(end, "input", blocks)
        given = blocks[source.block].signature.outputs[source.name]
        wanted = blocks[target.block].signature.inputs[target.name].carries
        if not accepts(wanted, given):
            raise InputError(
                f"{source} emits {type_name(given)}, but {target} takes {type_name(wanted)}",
                remedy="Choose other pins, or put a block that converts between them.",
            )
        yield Wire(source, target)


def _upstream_first(blocks: Collection[str], wires: list[Wire]) -> list[str]:
    sorter = graphlib.TopologicalSorter[str](dict.fromkeys(blocks, ()))
    for wire in wires:
        sorter.add(wire.target.block, wire.source.block)
    try:
        return list(sorter.static_order())
    except graphlib.CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise InputError(f"the wires form a cycle, {cycle}", remedy="Remove one of them.") from None


def _suggest(word: str, known: Collection[str]) -> str:
    if close := difflib.get_close_matches(word, known, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Use one of: {', '.join(known)}." if known else "Define it under blocks."


@contextmanager
def _located(file: Path | None, place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(error.problem, file=file, place=place, remedy=error.remedy) from None
