"""Puts a fleet's gateway together."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from foreshock.archive.blocks import Rank
from foreshock.clock import Clock
from foreshock.fleet.brokers import connect
from foreshock.fleet.fleet import Fleet
from foreshock.flow import Block, Engine, Graph, MqttConnection, Registry, check
from foreshock.gateway.fleet_blocks import Directory, FleetDecode, FleetIn, time_server
from foreshock.gateway.store_block import StoreReadings
from foreshock.quakes.blocks import Associate
from foreshock.quakes.events.blocks import Significant
from foreshock.tools.broker import Broker

log = logging.getLogger(__name__)

_KINDS: dict[str, type[Block]] = {
    "fleet_in": FleetIn,
    "fleet_decode": FleetDecode,
    "time_server": time_server,
}
_QUAKE_KINDS = {**_KINDS, "associate": Associate, "significant": Significant, "rank": Rank}
_GAUGE_KINDS = {**_KINDS, "store_readings": StoreReadings}
_LONGEST_KEEPALIVE_S = 65_535  # The broker times it on the wall clock, however slow the host is.


@dataclass(frozen=True)
class Gateway:
    connection: MqttConnection
    engine: Engine


def check_flow(fleet: Fleet) -> Graph:
    kinds = _GAUGE_KINDS if fleet.spec.gauges else _QUAKE_KINDS
    graph = check(fleet.flow, Registry(kinds), file=fleet.file, place="gateway.flow")
    for name in graph.unfed():
        log.warning("%s: gateway.flow: no wire reaches the block %r", fleet.file, name)
    if not any(block.kind == "time_server" for block in fleet.flow.blocks.values()):
        log.warning(
            "%s: gateway.flow: with no time_server block, nodes send no %s",
            fleet.file,
            "readings" if fleet.spec.gauges else "picks",
        )
    return graph


@contextmanager
def open_gateway(
    fleet: Fleet, graph: Graph, brokers: Sequence[Broker], clock: Clock, shared: Sequence[object]
) -> Iterator[Gateway]:
    directory = Directory(fleet)
    connection = connect(fleet, "gateway", brokers, keepalive=_LONGEST_KEEPALIVE_S, resumes=True)
    resources = [connection, directory, *shared]
    with connection, Engine(graph, clock, folder=fleet.folder, resources=resources) as engine:
        yield Gateway(connection, engine)
