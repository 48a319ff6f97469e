"""Changing the blocks of a running flow, all or nothing."""

import copy
from collections.abc import Mapping
from typing import Protocol, runtime_checkable

from foreshock.flow.graph import Graph, Placement
from foreshock.flow.node import Node
from foreshock.flow.packet import accepts
from foreshock.flow.snapshot import capture, restore_state
from foreshock.flow.supervisor import Surroundings
from foreshock_codegen.errors import ForeshockError, InputError


@runtime_checkable
class Delivers(Protocol):
    """A block with an outbox."""

    def undelivered(self) -> int: ...

    def is_failing(self) -> bool:
        """Whether the latest attempt failed. Asked only while the block is open."""


def swap_nodes(old: Mapping[str, Node], graph: Graph, world: Surroundings) -> dict[str, Node]:
    """The open nodes of `graph`, yet to be wired. If this raises, `old` runs on as it was."""
    new = {
        name: old[name] if _is_same(old.get(name), placement) else Node(name, placement, world)
        for name, placement in graph.blocks.items()
    }
    leaving = [node for name, node in old.items() if new.get(name) is not node]
    for node in leaving:
        _check_undelivered(node, new.get(node.name))
        _check_waiting(node, new.get(node.name))
    _open_all([node for name, node in new.items() if old.get(name) is not node], old)
    # Nothing fails from here on. What leaving blocks hold goes out by the old wires.
    for node in old.values():
        node.ship()
        node.drain()
        if node in leaving:
            if not node.ended and node.health.up:
                node.end()
            node.close_quietly()
            node.ship()
            _hand_over(node, new.get(node.name))
    return new


def _is_same(node: Node | None, placement: Placement) -> bool:
    if node is None:
        return False
    before, after = node.placement.params, placement.params
    # By repr too, since 1 == 1.0 == True.
    return node.placement.kind is placement.kind and before == after and repr(before) == repr(after)


def _check_undelivered(node: Node, heir: Node | None) -> None:
    """A sink whose destination answers may go, since its outbox empties by itself."""
    sink = node.block
    if not isinstance(sink, Delivers) or (heir and heir.placement.kind is node.placement.kind):
        return
    outbox_is_wanted = heir and isinstance(heir.block, Delivers)
    count = sink.undelivered()
    if count and (outbox_is_wanted or not node.health.up or sink.is_failing()):
        raise InputError(
            f"{node.name!r} has {count} undelivered packets",
            remedy="Keep it until they are through; `set` can point it elsewhere.",
        )


def _check_waiting(node: Node, heir: Node | None) -> None:
    holds_packets = node.outlets and node.state is not None and node.overrides("flush")
    if holds_packets and not node.health.up and not (heir and _continues(node, heir)):
        raise InputError(
            f"{node.name!r} is down, so it cannot give up what it holds",
            remedy="Wait until it is back, or mend its parameters first.",
        )
    for pin, batch, _ in node.inbox.entries:
        if batch.values and _heirs_pin(node, pin, heir) is None:
            raise InputError(
                f"{node.inbox.length} packets still wait at {node.name!r}",
                remedy=f"Let them through first, or replace it by a block with the input {pin!r}.",
            )


def _heirs_pin(node: Node, pin: str, heir: Node | None) -> str | None:
    """The input of the same name, or else the only one, provided that it takes the same type."""
    inputs = heir.placement.signature.inputs if heir else {}
    name = next(iter(inputs)) if len(inputs) == 1 else pin
    given = node.placement.signature.inputs.get(pin)
    fits = given and name in inputs and accepts(inputs[name].carries, given.carries)
    return name if fits else None


def _open_all(arriving: list[Node], old: Mapping[str, Node]) -> None:
    closed, receivers_first = [], arriving[::-1]
    # Additions go first: if one of them fails, no running block has been touched.
    for node in sorted(receivers_first, key=lambda node: node.name in old):
        try:
            if (before := old.get(node.name)) and _continues(before, node):
                # The two may need the same file or port, so they are never open together.
                if before.health.up:
                    closed.append(before)
                    before.close_quietly()
                # A copy, so that a failed open() cannot spoil the original.
                restore_state(node, copy.deepcopy(capture(before)))
            node.open()
        except Exception as error:
            for each in arriving:
                each.close_quietly()
            for each in closed:
                each.reopen()
            problem = f"block {node.name!r} could not open, so nothing has changed: {error}"
            failure = InputError if isinstance(error, InputError) else ForeshockError
            raise failure(problem) from error


def _continues(before: Node, heir: Node) -> bool:
    """Whether the heir takes over all that the block holds. If not, the block must flush."""
    if isinstance(before.block, Delivers) and isinstance(heir.block, Delivers):
        return True  # They share an outbox, which is empty if their kinds differ.
    given, taken = capture(before), capture(heir)
    return before.state is None or (
        given["state_type"] == taken["state_type"]
        and given["state"].keys() <= taken["state"].keys()
    )


def _hand_over(node: Node, heir: Node | None) -> None:
    entries = node.inbox.take_all()
    if heir:
        heir.inbox, heir.meter = node.inbox, node.meter
        heir.outbox.emitted += node.outbox.emitted
        heir.outbox.shipped += node.outbox.emitted
        heir.ended = node.ended and not heir.is_source
        heir.health.failed_at = node.health.failed_at
    for pin, batch, _ in entries:
        name = _heirs_pin(node, pin, heir)
        if heir and (name or batch.mark):
            heir.inbox.put(name or pin, batch)
        else:  # Flushed just now into a block that could not take them.
            for packet in batch.packets():
                node.dead_letter(pin, packet, ForeshockError("an edit removed the block"))
