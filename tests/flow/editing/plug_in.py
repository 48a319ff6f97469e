"""Stateful blocks, which the tests' flows name as a plug-in."""

from dataclasses import dataclass

from foreshock.flow import Block, Output, function_block, receives
from foreshock_codegen.files import Settings


class NumbersParams(Settings):
    count: int
    at_once: int = 50


@dataclass
class Position:
    sent: int = 0


class Numbers(Block):
    params: NumbersParams
    state: Position
    out = Output(dict)

    def poll(self):
        start, params = self.state.sent, self.params
        stop = min(params.count, start + params.at_once, start + self.context.room)
        self.out.emit_many([{"n": n, "key": n * n % 7} for n in range(start, stop)])
        self.state.sent = stop
        if stop == params.count:
            self.done()


class ChainParams(Settings):
    note: str = ""


@dataclass
class Digest:
    value: int = 0


class HashChain(Block):
    """A lost, repeated or reordered packet, or lost state, changes all that follows."""

    params: ChainParams
    state: Digest
    out = Output(dict)

    @receives(dict)
    def records(self, packet):
        self.state.value = (self.state.value * 31 + packet.value["n"]) % 1_000_003
        self.out.emit(packet.value | {"digest": self.state.value})


class OtherChain(HashChain):
    pass


class Unopenable(HashChain):
    def open(self):
        raise OSError("no such port")


@function_block
def same(record: dict) -> dict:
    return record
