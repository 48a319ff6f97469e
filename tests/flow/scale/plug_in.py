"""Blocks that a user might keep beside a flow. Workers cannot import this file."""

import multiprocessing
import os
import signal
from contextlib import suppress
from dataclasses import dataclass, field

from foreshock.flow import Block, Context, Output, Packet, function_block, packet_type, receives


@packet_type("scale-test-total")
@dataclass(frozen=True)
class Total:
    key: str
    total: float


@dataclass
class TotalsState:
    totals: dict[str, Total] = field(default_factory=dict)


class Totals(Block):
    """Its flush shows the order of its state, which each packet changes."""

    state: TotalsState
    out = Output(Total)

    def partition_key(self, value):
        return value["key"]

    @receives(dict)
    def records(self, packet: Packet[dict]) -> None:
        key, value = packet.value["key"], packet.value["value"]
        _die_if_asked(self.context, packet.value)
        if value == 13:
            raise ValueError("unlucky")
        total = Total(key, self.state.totals.pop(key, Total(key, 0)).total + value)
        if total.total > 300:
            self.out.emit(total, stream=key)
        else:
            self.state.totals[key] = total

    def flush(self) -> None:
        self.out.emit_many(self.state.totals.values())


@function_block
def process_id(record: dict, context: Context) -> int:
    _die_if_asked(context, record)
    return os.getpid()


@function_block
def delayed(record: dict, context: Context) -> dict:
    context.call_later(1, lambda: context.edit("rang"))
    return record


class Hoarder(Block):
    out = Output(dict)

    @receives(dict)
    def records(self, packet: Packet[dict]) -> None:
        self.last = packet.value

    def flush(self) -> None:
        self.out.emit(self.last)


def _die_if_asked(context, record):
    """Whichever worker removes the file dies, in the middle of its task."""
    if record["value"] > 90 and multiprocessing.parent_process():
        with suppress(FileNotFoundError):
            context.path(f"kill-{context.name}").unlink()
            os.kill(os.getpid(), signal.SIGKILL)
