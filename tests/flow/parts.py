"""Small blocks to build test flows from."""

from collections import deque
from collections.abc import Iterator

from foreshock.flow import (
    Block,
    FlowSpec,
    Output,
    Packet,
    Registry,
    check,
    function_block,
    receives,
)


class Feed(Block):
    """Emits whatever the test has put in the shared deque."""

    numbers = Output(int)

    def open(self):
        self.waiting = self.context.resource(deque)

    def poll(self):
        while self.waiting:
            self.numbers.emit(self.waiting.popleft())


class Parity(Block):
    even = Output(int)
    odd = Output(int)

    @receives(int)
    def numbers(self, packet):
        (self.odd if packet.value % 2 else self.even).emit(packet.value)


class Total(Block):
    total = Output(int)

    def open(self):
        self.sum = 0

    @receives(int)
    def numbers(self, packet):
        self.sum += packet.value

    def flush(self):
        self.total.emit(self.sum)


@function_block
def repeat(number: int, *, times: int = 2) -> Iterator[int]:
    for _ in range(times):
        yield number


@function_block
def invert(number: int) -> float:
    return 1 / number


@function_block
def at_least(packet: Packet[int], *, least: int) -> int | None:
    return packet.value if packet.value >= least else None


@function_block
def discard(value: object) -> None:
    return None


KINDS = {
    "feed": Feed,
    "parity": Parity,
    "total": Total,
    "repeat": repeat,
    "invert": invert,
    "at_least": at_least,
    "discard": discard,
}


def graph_of(*wires, kinds=None, queue_size=1024, **params):
    """Blocks are named after their kinds, plus an optional digit."""
    ends = [end.strip().partition(".")[0] for wire in wires for end in wire.split("->")]
    blocks = {
        name: {"kind": name.rstrip("0123456789"), **params.get(name, {})}
        for name in [*ends, *params]
    }
    spec = FlowSpec(blocks=blocks, wires=wires, queue_size=queue_size)
    return check(spec, Registry(KINDS | (kinds or {})))


def collect(engine, pin):
    values = []
    engine.tap(pin, lambda packet: values.append(packet.value))
    return values
