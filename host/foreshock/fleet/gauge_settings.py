"""The part of a node's settings that makes it a gauge."""

from dataclasses import replace

from foreshock.fleet.analog import FULL_SCALE_VOLTS, LOWEST_VOLTS
from foreshock.fleet.fleet import Fleet
from foreshock.fleet.wire import gauge, messages


def as_gauge(settings: messages.Settings, fleet: Fleet, name: str) -> messages.Settings:
    node = next(node for node in fleet.gauge_agent.nodes if node.id == name)
    return gauge.as_gauge(
        replace(settings, site=node.site.words()),
        step_ms=fleet.node_step_ms or round(1000 * fleet.gauges.step_s),
        valid_volts=(LOWEST_VOLTS, FULL_SCALE_VOLTS),
        reading_at=fleet.calibration_of(name).reading_at,
        scale=node.scale,
    )
