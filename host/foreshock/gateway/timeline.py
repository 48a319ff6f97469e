"""From the time on a node's clock to the step that a reading stands for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Timeline:
    """A replay runs each step of a series in a much shorter step of the nodes."""

    node_start: float
    node_step_s: float
    start: float
    step_s: float

    def row_at(self, node_time: float) -> int:
        """Of the step that starts nearest to this time."""
        return round((node_time - self.node_start) / self.node_step_s)

    def time_at(self, node_time: float) -> float:
        return self.start + self.row_at(node_time) * self.step_s
