"""The course of a simulation: the fleet joins, settles, suffers, heals and is measured."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from statistics import fmean

from foreshock.overlay.invariants import Ring, broken_trees, unsound_packets, wrong_leaf_sets
from foreshock.overlay.probes import Probe
from foreshock.overlay.result import Cost, Result, Violation, cost_of, delivered_share
from foreshock.overlay.scenario import Scenario
from foreshock.overlay.simulation import CASTS, Simulation

SETTLE_S = 90
UPKEEP_S = 60
PLANT_S = 30
DRAIN_S = 10


def simulate(scenario: Scenario, stage: Callable[[str], None] = lambda _: None) -> Result:
    """`stage` is told the title of each stage as it begins."""
    stage("Compiling the firmware core")
    run = Simulation(scenario)
    network = run.network
    stage(f"Joining {scenario.nodes:,} nodes")
    run.join()
    run.wait(SETTLE_S)

    stage("Counting upkeep")
    before = network.traffic()
    run.wait(UPKEEP_S)
    upkeep, node_seconds = network.traffic() - before, UPKEEP_S * scenario.nodes

    stage("Failing and healing")
    _disturb(run)
    groups = run.groups()
    early = run.cast(groups["zone"], CASTS["zone"])
    ring_repair_s = run.wait_for_ring(scenario.repair_s)

    stage("Sending alerts and lookups")
    alerts = [probe for kind, count in CASTS.items() for probe in run.cast(groups[kind], count)]
    ring = Ring(network)
    faults = {
        "leaf sets": list(wrong_leaf_sets(network, ring)),
        "trees": list(broken_trees(network, ring)),
    }
    run.wait(DRAIN_S)
    costs: dict[str, Cost] = {}
    for kind, count in CASTS.items():
        if groups[kind]:
            probes, costs[kind] = _timed(run, partial(run.cast, groups[kind], count), "Multicast")
            alerts += probes
    network.take_hop_rules()
    lookups, costs["lookup"] = _timed(run, run.look_up, "Route")

    faults["sound packets"] = list(unsound_packets(network))

    hops = [arrival.hops for probe in lookups for arrival in probe.arrivals(run.layout)]
    every = [*early, *alerts, *lookups]
    return Result(
        mean_hops=fmean(hops or [0]),
        max_hops=max(hops, default=0),
        lookups=len(lookups),
        misdelivered=sum(len(probe.strays) for probe in every),
        multicast_delivery=delivered_share(alerts),
        duplicates=sum(len(probe.repeats) for probe in every),
        lost=sum(not probe.deliveries for probe in lookups),
        multicasts=len(alerts),
        delivery_during_repair=delivered_share(early) if early else None,
        live_nodes=len(network.live),
        ring_repair_s=ring_repair_s,
        hop_rules=network.take_hop_rules(),
        upkeep=upkeep.to_nodes.total() / node_seconds,
        upkeep_by_kind={kind: n / node_seconds for kind, n in upkeep.to_nodes.most_common()},
        upkeep_bytes=upkeep.bytes_to_nodes / node_seconds,
        to_gateway=upkeep.to_gateway / node_seconds,
        state_bytes=network.overlay_bytes,
        costs=costs,
        simulated_s=network.now_ms / 1000,
        violations=list(_violations(faults | _probe_faults(lookups, alerts, every))),
        replay=scenario.command,
    )


def _disturb(run: Simulation) -> None:
    run.plant_wide_tree()
    run.wait(PLANT_S)
    run.network.set_gateway(False)
    run.churn()
    run.partition()
    run.fail()


def _timed(run: Simulation, send: Callable[[], list[Probe]], kind: str) -> tuple[list[Probe], Cost]:
    """`kind` is of the messages that carry the probes."""
    before = run.network.traffic()
    probes = send()
    run.wait(DRAIN_S)
    sent = (run.network.traffic() - before).to_nodes
    return probes, cost_of(probes, sent[kind] + sent[f"{kind}Ack"], run.layout)


def _probe_faults(
    lookups: Sequence[Probe], alerts: Sequence[Probe], every: Sequence[Probe]
) -> dict[str, list[str]]:
    def each(probes: Iterable[Probe], nodes: Callable[[Probe], list[int]], what: str) -> list[str]:
        return [f"{probe} {what} node {node}" for probe in probes for node in nodes(probe)]

    return {
        "lookups arrive": each(lookups, lambda probe: probe.missed, "never reached"),
        "alerts arrive": each(alerts, lambda probe: probe.missed, "never reached"),
        "nothing strays": each(every, lambda probe: probe.strays, "was wrongly delivered at"),
        "nothing repeats": each(every, lambda probe: probe.repeats, "was delivered again at"),
    }


def _violations(faults: dict[str, list[str]]) -> Iterator[Violation]:
    return (Violation(name, len(found), found[0]) for name, found in faults.items() if found)
