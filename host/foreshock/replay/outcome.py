"""The result of a run, and the facts about it that the summary and the report both state."""

from dataclasses import dataclass

from foreshock.fleet.fleet import Fleet
from foreshock.flow import FlowMetrics
from foreshock.gateway.capacity import Capacity, estimate_capacity
from foreshock.replay.journal import Journal
from foreshock.replay.quake_leads import QuakeLeads, quake_leads
from foreshock.replay.rig import Firmware

_LEAF_SET = 16
_FEWEST_TO_LOCATE = 3


@dataclass(frozen=True)
class Outcome:
    fleet: Fleet
    firmware: Firmware
    journal: Journal
    metrics: FlowMetrics
    synthetic_catalogue: bool
    virtual_s: float
    wall_s: float
    """Of the run itself, without building and booting."""

    @property
    def capacity(self) -> Capacity:
        return estimate_capacity(self.metrics)

    @property
    def nodes_in_ring(self) -> int:
        """Those whose leaf set was full, or held every other node, at their last heartbeat."""
        expected = min(len(self.fleet.spec.nodes) - 1, _LEAF_SET)
        return sum(health.leaves >= expected for health in self.journal.health.values())

    @property
    def onsets_heard(self) -> int:
        return sum(health.onsets_heard for health in self.journal.health.values())

    @property
    def leads(self) -> QuakeLeads:
        return quake_leads(self.fleet, self.journal)

    @property
    def problems(self) -> list[str]:
        """What went wrong without stopping the run."""
        health = self.journal.health
        found = [f"{name} was never heard from" for name in self.fleet.spec.nodes.keys() - health]
        found.sort()
        listened = len(self.journal.listened)
        if not self.fleet.spec.gauges and listened < _FEWEST_TO_LOCATE:
            found.append(
                f"locating takes {_FEWEST_TO_LOCATE} nodes, and {listened} could pick; each needs "
                f"{self.fleet.spec.detector.lta_s / 2:g} s of data first"
            )
        for name, beat in health.items():
            if beat.dropped or beat.malformed:
                found.append(
                    f"{name}: messages dropped {beat.dropped}, unreadable {beat.malformed}"
                )
        for name, block in self.metrics.blocks.items():
            if block.failures:
                found.append(f"block {name} failed {block.failures} times: {block.last_failure}")
        return found
