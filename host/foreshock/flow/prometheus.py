"""Every block's figures as Prometheus metrics."""

from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    Metric,
    SummaryMetricFamily,
)
from prometheus_client.registry import Collector

from foreshock.flow.metrics import FlowMetrics
from foreshock_codegen.errors import InputError

_LOOPBACK = "127.0.0.1"
_PREFIX = "foreshock_block_"

# Name, field of BlockMetrics, help.
_COUNTERS = (
    ("packets_in", "packets_in", "Packets handled."),
    ("packets_out", "packets_out", "Packets emitted."),
    ("dropped", "dropped", "Packets dropped from a full queue."),
    ("rejected", "rejected", "Poison packets."),
    ("failures", "failures", "Errors of any kind."),
    ("restarts", "restarts", "Attempts to open the block again."),
    ("downtime_seconds", "downtime", "Time out of service, the present outage included."),
)
_GAUGES = (
    ("arrival_rate", "arrival_rate", "Jobs a second, over the whole run."),
    ("departure_rate", "departure_rate", "Packets emitted a second, over the whole run."),
    ("peak_rate", "peak_rate", "Jobs in the busiest second."),
    ("queue_length", "queue_length", "Packets waiting."),
    ("queue_longest", "longest_queue", "The most packets that have waited."),
    ("queue_size", "queue_size", "Packets that may wait."),
    ("down", "down", "1 while the block is out of service."),
)
# Name, the fields of the count and of the mean, help.
_SUMMARIES = (
    ("service_seconds", "jobs", "service_mean", "CPU time of jobs."),
    ("wait_seconds", "packets_in", "wait_mean", "Time that packets spent in the queue."),
    ("repair_seconds", "repairs", "repair_mean", "Length of the outages that are over."),
)


class Exporter(Collector):
    """Serves the figures last given to it, so that a scrape never touches the engine."""

    def __init__(self, latest: FlowMetrics) -> None:
        self.latest = latest
        self.port = 0

    def collect(self) -> Iterator[Metric]:
        latest = self.latest
        for kind, table in ((CounterMetricFamily, _COUNTERS), (GaugeMetricFamily, _GAUGES)):
            for name, field, text in table:
                family = kind(_PREFIX + name, text, labels=["block"])
                for block, figures in latest.blocks.items():
                    family.add_metric([block], float(getattr(figures, field)))
                yield family
        for name, count_field, mean_field, text in _SUMMARIES:
            summary = SummaryMetricFamily(_PREFIX + name, text, labels=["block"])
            for block, figures in latest.blocks.items():
                count, mean = attrgetter(count_field, mean_field)(figures)
                summary.add_metric([block], count, count * mean)
            yield summary
        wires = CounterMetricFamily("foreshock_wire_packets", "Packets sent.", labels=["wire"])
        for wire, packets in latest.wires.items():
            wires.add_metric([wire], packets)
        yield wires


@contextmanager
def serve(address: str, first: FlowMetrics) -> Iterator[Exporter]:
    """Listen at "PORT" on loopback, or at "HOST:PORT". Port 0 takes any free one."""
    host, _, port = address.rpartition(":")
    remedy = "Give a free port such as 9464, or HOST:PORT."
    if not (port.isdecimal() and int(port) < 2**16):
        raise InputError(f"{address!r} has no port", place="--metrics", remedy=remedy)
    exporter, registry = Exporter(first), CollectorRegistry()
    registry.register(exporter)
    try:
        server, thread = start_http_server(int(port), host.strip("[]") or _LOOPBACK, registry)
    except (OSError, UnicodeError) as error:
        problem = f"cannot listen at {address} ({error})"
        raise InputError(problem, place="--metrics", remedy=remedy) from error
    exporter.port = server.server_port
    try:
        yield exporter
    finally:
        server.shutdown()
        server.server_close()
        thread.join()
