"""The scheduler: one thread, no waiting, and the same order of work for the same input."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self, TypeVar

from foreshock.clock import Clock
from foreshock.flow.context import Context
from foreshock.flow.graph import Graph, Wire, find_pin
from foreshock.flow.metrics import FlowMetrics
from foreshock.flow.node import Link, Node, Outlet
from foreshock.flow.packet import Packet, accepts, union_members
from foreshock.flow.timers import Timers

T = TypeVar("T")


class Engine:
    """Runs a checked graph once. Between calls, no packet is in flight."""

    def __init__(
        self,
        graph: Graph,
        clock: Clock,
        *,
        folder: Path = Path(),
        resources: Iterable[object] = (),
    ) -> None:
        self._graph = graph
        self._clock = clock
        self._timers = Timers()
        shared = tuple(resources)
        self._nodes = {
            name: Node(block, Context(name, clock, folder, shared, self._timers), graph.queue_size)
            for name, block in graph.blocks.items()
        }
        self._sources = [node for node in self._nodes.values() if node.is_source]
        self._links = {wire: self._connect(wire) for wire in graph.wires}
        self._opened = ExitStack()
        self._running = False
        self._started = self._latest = clock.now()
        self._tap_error: Exception | None = None

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            # Receivers first, so that a block may emit as it opens; they also close last.
            for node in reversed(self._nodes.values()):
                node.block.open()
                opened.callback(node.block.close)
            self._started = self._latest = self._clock.now()
            self._settle()
            self._opened = opened.pop_all()
        self._running = True
        return self

    def __exit__(self, *exception: object) -> None:
        self._running = False
        self._opened.close()

    def step(self) -> None:
        """Poll the sources, fire the timers that are due, and run until every queue is empty."""
        self._require_running()
        self._latest = self._clock.now()
        for source in self._sources:
            if source.poll():
                self._settle()
        for timer in self._timers.take_due(self._latest):
            if not timer.cancelled:
                self._nodes[timer.block].run(timer.callback)
                self._settle()

    def finish(self) -> None:
        """Take a last step, then end every stream. Timers that are not yet due never fire."""
        self.step()
        self._running = False
        for node in [node for node in self._nodes.values() if not node.live_wires]:
            node.end()
        self._settle()

    def inject(self, pin: str, value: object) -> None:
        """Hand a value to an input pin, and run until every queue is empty."""
        self._require_running()
        block, name = find_pin(pin, "input", self._graph.blocks)
        node = self._nodes[block]
        self._latest = self._clock.now()
        node.queue.append((node.handlers[name], Packet(value, block, self._latest)))
        self._settle()

    def tap(self, pin: str, callback: Callable[[Packet[Any]], object]) -> None:
        """Watch an output pin. A callback must not call back into the engine."""
        block, name = find_pin(pin, "output", self._graph.blocks)
        self._add_tap(self._nodes[block].outlets[name], object, callback)

    def tap_type(self, kind: type[T], callback: Callable[[Packet[T]], object]) -> None:
        """Watch every output pin declared to carry a `kind`, even as one member of a union."""
        for node in self._nodes.values():
            for outlet in node.outlets.values():
                if any(accepts(kind, member) for member in union_members(outlet.carries)):
                    self._add_tap(outlet, kind, callback)

    def metrics(self) -> FlowMetrics:
        """The figures from opening up to the latest step."""
        elapsed = self._latest - self._started
        return FlowMetrics(
            elapsed,
            {name: node.metrics(elapsed) for name, node in self._nodes.items()},
            {str(wire): link.packets for wire, link in self._links.items()},
        )

    def _connect(self, wire: Wire) -> Link:
        target = self._nodes[wire.target.block]
        target.live_wires += 1
        link = Link(target, target.handlers[wire.target.name])
        self._nodes[wire.source.block].outlets[wire.source.name].links.append(link)
        return link

    def _add_tap(
        self, outlet: Outlet, kind: type[Any], callback: Callable[[Packet[Any]], object]
    ) -> None:
        def tap(packet: Packet[Any]) -> None:
            try:
                if isinstance(packet.value, kind):
                    callback(packet)
            except Exception as error:
                # The owner's fault, not the block's: keep it until the queues are empty.
                self._tap_error = self._tap_error or error

        outlet.taps.append(tap)

    def _settle(self) -> None:
        """One sweep is enough, because every block comes after all that feed it."""
        for node in self._nodes.values():
            if node.queue:
                node.drain()
        if error := self._tap_error:
            self._tap_error = None
            raise error

    def _require_running(self) -> None:
        if not self._running:
            raise RuntimeError("the engine runs only inside its `with` block, until finish()")
