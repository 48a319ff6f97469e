"""The part of a node's settings that makes it a gauge."""

from dataclasses import replace

from foreshock.fleet.analog import FULL_SCALE_VOLTS, LOWEST_VOLTS
from foreshock.fleet.fleet import Fleet
from foreshock.fleet.wire import messages


def as_gauge(settings: messages.Settings, fleet: Fleet, name: str) -> messages.Settings:
    node = next(node for node in fleet.gauge_agent.nodes if node.id == name)
    low, high = map(fleet.calibration_of(name).reading_at, (LOWEST_VOLTS, FULL_SCALE_VOLTS))
    return replace(
        settings,
        site=node.site.words(),
        step_ms=fleet.node_step_ms or round(1000 * fleet.gauges.step_s),
        low_uv=round(1e6 * LOWEST_VOLTS),
        high_uv=round(1e6 * FULL_SCALE_VOLTS),
        low_value_e6=round(1e6 * low),
        high_value_e6=round(1e6 * high),
        low_level=round((low - node.scale.onset) * node.scale.levels_per_unit),
        high_level=round((high - node.scale.onset) * node.scale.levels_per_unit),
    )
