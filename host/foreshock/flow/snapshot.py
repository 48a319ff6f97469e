"""What a flow must remember, as plain data: each block's state and the packets that wait for it."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypedDict

from foreshock.flow.node import Node
from foreshock.flow.packet import Batch
from foreshock_codegen.errors import ForeshockError


class BlockSnapshot(TypedDict):
    state_type: str | None
    state: dict[str, Any]  # By field.
    waiting: list[tuple[str, list[Any], str, float, int]]  # Pin, values, stream, created, end mark.
    ended: bool


Snapshot = dict[str, BlockSnapshot]  # By block name.


def capture(node: Node) -> BlockSnapshot:
    """Shares its values with the running block."""
    state = node.state
    return {
        "state_type": None if state is None else type(state).__name__,
        "state": {} if state is None else {f.name: getattr(state, f.name) for f in fields(state)},
        "waiting": [
            (pin, batch.values, batch.stream, batch.created, batch.mark)
            for pin, batch, _ in node.inbox.entries
        ],
        "ended": node.ended and not node.cut_short,
    }


def restore_state(node: Node, saved: BlockSnapshot) -> None:
    """State types are compatible if they have one name. New fields keep their defaults."""
    state = node.state
    if state is not None and type(state).__name__ == saved["state_type"]:
        for field in fields(state):
            if field.name in saved["state"]:
                object.__setattr__(state, field.name, saved["state"][field.name])


def restore_all(nodes: Mapping[str, Node], snapshot: Snapshot) -> None:
    for name, saved in snapshot.items():
        node = nodes.get(name)
        for pin, values, stream, created, mark in saved["waiting"]:
            if node is not None and (mark or pin in node.placement.signature.inputs):
                node.inbox.put(pin, Batch(list(values), stream, created, mark))
            elif values:
                raise ForeshockError(
                    f"saved packets wait at {name}.{pin}, which this flow does not have. "
                    "Put the block back until they are through."
                )
        if node is not None:
            restore_state(node, saved)
            node.ended = saved["ended"]


def last_mark(snapshot: Snapshot) -> int:
    return max((entry[4] for saved in snapshot.values() for entry in saved["waiting"]), default=0)
