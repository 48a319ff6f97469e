"""One running block: its queue, its outlets, and the guard and stopwatch round each call."""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from time import thread_time
from typing import Any

from foreshock.flow.block import Block, Output
from foreshock.flow.context import Context
from foreshock.flow.graph import Placement
from foreshock.flow.metrics import BlockMetrics, Moments, PeakRate
from foreshock.flow.packet import Packet
from foreshock_codegen.errors import ForeshockError

log = logging.getLogger("foreshock.flow")

Handler = Callable[[Packet[Any]], object]


@dataclass(slots=True)
class Link:
    """A wire, as the outlet that feeds it sees it."""

    target: "Node"
    handler: Handler
    packets: int = 0


class Outlet(Output[Any]):
    """An output pin of a running block."""

    def __init__(self, carries: Any, node: "Node") -> None:
        super().__init__(carries)
        self.links: list[Link] = []
        self.taps: list[Handler] = []
        self._node = node

    def emit(self, value: Any, *, stream: str | None = None) -> None:
        node = self._node
        if cause := node.in_service:
            packet = Packet(value, stream or cause.stream, cause.created)
        else:
            packet = Packet(value, stream or node.name, node.clock.now())
        node.packets_out += 1
        for tap in self.taps:
            node.off_the_clock(tap, packet)
        for link in self.links:
            link.packets += 1
            self.send(link, packet)

    def send(self, link: Link, packet: Packet[Any]) -> None:
        target = link.target
        if len(target.queue) >= target.queue_size:
            # Back pressure: the sender waits while the receiver works. With no cycles in the
            # graph, the receiver cannot be in the middle of a call itself.
            self._node.off_the_clock(target.drain)
        target.queue.append((link.handler, packet))


class Node:
    def __init__(self, placement: Placement, context: Context, queue_size: int) -> None:
        self.name = context.name
        self.clock = context.clock
        self.block = placement.kind(placement.params, context)
        self.is_source = placement.kind.poll is not Block.poll
        self.handlers: dict[str, Handler] = {
            pin: getattr(self.block, declared.method)
            for pin, declared in placement.signature.inputs.items()
        }
        self.outlets = {
            pin: Outlet(carries, self) for pin, carries in placement.signature.outputs.items()
        }
        vars(self.block).update(self.outlets)
        # One queue for all inputs, so that the block sees packets in the order they were sent.
        self.queue: deque[tuple[Handler, Packet[Any]]] = deque()
        self.queue_size = queue_size
        self.live_wires = 0  # Wires into this block that have not yet ended.
        self.in_service: Packet[Any] | None = None
        self.packets_out = 0
        self._packets_in = 0
        self._longest_queue = 0
        self._failures = 0
        self._last_failure: str | None = None
        self._excluded = 0.0
        self._service = Moments()
        self._arrivals = PeakRate()

    def drain(self) -> None:
        queue = self.queue
        self._longest_queue = max(self._longest_queue, len(queue))
        handled = 0
        while queue:
            handler, packet = queue.popleft()
            if packet.end:
                self.live_wires -= 1
                if not self.live_wires:
                    self.end()
                continue
            self.in_service = packet
            self._service.add(self._call(handler, packet), 1)
            self.in_service = None
            handled += 1
        self._packets_in += handled
        self._arrivals.add(self.clock.now(), handled)

    def poll(self) -> bool:
        """Whether the source had anything. Its packets share the time; empty polls are free."""
        before = self.packets_out
        seconds = self._call(self.block.poll)
        if emitted := self.packets_out - before:
            self._record(seconds, emitted)
        return emitted > 0

    def run(self, job: Callable[[], object]) -> None:
        self._record(self._call(job), 1)

    def end(self) -> None:
        """Let the block flush, then pass the end-of-stream mark on."""
        if type(self.block).flush is not Block.flush:
            self.run(self.block.flush)
        mark = Packet(None, self.name, self.clock.now(), end=True)
        for outlet in self.outlets.values():
            for link in outlet.links:
                outlet.send(link, mark)

    def off_the_clock(self, work: Callable[..., object], *arguments: object) -> None:
        """Do others' work in the middle of this block's call, without charging it to the block."""
        started = thread_time()
        work(*arguments)
        self._excluded += thread_time() - started

    def metrics(self, elapsed: float) -> BlockMetrics:
        service = self._service
        return BlockMetrics(
            packets_in=self._packets_in,
            packets_out=self.packets_out,
            failures=self._failures,
            last_failure=self._last_failure,
            longest_queue=self._longest_queue,
            jobs=service.count,
            busy=service.mean * service.count,
            service_mean=service.mean,
            service_variance=service.variance,
            arrival_rate=service.count / elapsed if elapsed > 0 else 0.0,
            peak_rate=self._arrivals.peak,
        )

    def _record(self, seconds: float, jobs: int) -> None:
        self._service.add(seconds / jobs, jobs)
        self._arrivals.add(self.clock.now(), jobs)

    def _call(self, work: Callable[..., object], *arguments: object) -> float:
        """Run the block's code, survive its failure, and return the CPU seconds it took."""
        self._excluded = 0.0
        started = thread_time()
        try:
            work(*arguments)
        except Exception as error:
            self.off_the_clock(self._report, error)
        return max(0.0, thread_time() - started - self._excluded)

    def _report(self, error: Exception) -> None:
        self._failures += 1
        self._last_failure = f"{type(error).__name__}: {error}"
        # Failures 1, 2, 4, 8...: a stream of bad packets must not flood the log.
        if self._failures.bit_count() == 1:
            is_bug = not isinstance(error, ForeshockError)
            log.warning(
                "block %r failed (%d so far): %s",
                self.name,
                self._failures,
                self._last_failure,
                exc_info=error if is_bug else None,
            )
