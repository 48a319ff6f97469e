"""The gateway's queueing estimate of itself."""

from dataclasses import dataclass

from foreshock.flow import FlowMetrics
from foreshock.queueing import Load, ThreadEstimate, estimate_thread


@dataclass(frozen=True)
class Capacity:
    average: ThreadEstimate
    peak: ThreadEstimate
    """As if every block's busiest second came at once, and went on."""


def estimate_capacity(metrics: FlowMetrics) -> Capacity:
    average, peak = {}, {}
    for name, block in metrics.blocks.items():
        average[name] = Load(block.arrival_rate, block.service_mean, block.service_variance)
        peak[name] = Load(block.peak_rate, block.service_mean, block.service_variance)
    return Capacity(estimate_thread(average), estimate_thread(peak))
