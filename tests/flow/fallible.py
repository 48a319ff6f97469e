"""Blocks with state, whose faults a test controls through the resource `World`."""

from collections import defaultdict
from dataclasses import dataclass, field

from foreshock.clock import VirtualClock
from foreshock.flow import Block, Engine, Hooks, Output, Unavailable, receives
from foreshock_codegen.files import Settings
from tests.flow.parts import graph_of


class World(Hooks):
    def __init__(self):
        self.clock = VirtualClock(0)
        self.available = 0  # How far `Count` may count.
        self.down = set()
        self.kept = defaultdict(list)
        self.held = set()  # Blocks that are open.
        self.openings = defaultdict(list)
        self.letters = []
        self.intake = True

    def dead_letter(self, letter):
        self.letters.append(letter)

    def intake_open(self):
        return self.intake

    def engine(self, graph, **options):
        return Engine(graph, self.clock, resources=[self], hooks=self, **options)

    def run(self, engine, steps=1, seconds=60):
        """By default each step is longer than any back-off."""
        for _ in range(steps):
            self.clock.advance(seconds)
            engine.step()


@dataclass
class Tally:
    count: int = 0


class Params(Settings):
    version: int = 0
    broken: bool = False
    last: int | None = None


class Counting(Block):
    params: Params
    state: Tally

    def open(self):
        self.world, name = self.context.resource(World), self.context.name
        self.world.openings[name].append(self.context.clock.now())
        if self.params.broken:
            self.state.count = -1
            raise OSError("no such port")
        assert name not in self.world.held
        self.world.held.add(name)

    def close(self):
        self.world.held.remove(self.context.name)

    def require_up(self):
        if self.context.name in self.world.down:
            raise Unavailable("unplugged")


class Count(Counting):
    out = Output(int)

    def poll(self):
        stop = min(self.world.available, self.state.count + self.context.room)
        self.out.emit_many(range(self.state.count, stop))
        self.state.count = stop
        if stop == self.params.last:
            self.done()


class Relay(Counting):
    out = Output(int)

    @receives(int, batch=True)
    def numbers(self, batch):
        self.require_up()
        self.state.count += len(batch)
        self.out.emit_many(batch.values)


class Keep(Counting):
    @receives(object)
    def values(self, packet):
        self.require_up()
        self.state.count += 1
        self.world.kept[self.context.name].append(packet.value)

    def end_of(self, stream):
        self.world.kept[f"{self.context.name} ends"].append((stream, self.state.count))


@dataclass
class Pile:
    values: list = field(default_factory=list)


class Hold(Block):
    state: Pile
    out = Output(int)

    @receives(int)
    def numbers(self, packet):
        self.state.values.append(packet.value)

    def flush(self):
        self.out.emit_many(self.state.values)


def flow(*wires, kinds=None, **options):
    known = {"count": Count, "relay": Relay, "keep": Keep, "hold": Hold}
    return graph_of(*wires, kinds=known | (kinds or {}), **options)
