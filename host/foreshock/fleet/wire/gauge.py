"""The settings that make a node a gauge."""

from collections.abc import Callable
from dataclasses import replace

from foreshock.fleet.wire.messages import Settings
from foreshock_codegen.agent.site import Scale


def as_gauge(
    settings: Settings,
    *,
    step_ms: int,
    valid_volts: tuple[float, float],
    reading_at: Callable[[float], float],
    scale: Scale,
) -> Settings:
    """`reading_at` is the calibration, a straight line from volts to the gauge's unit."""
    low, high = map(reading_at, valid_volts)
    return replace(
        settings,
        step_ms=step_ms,
        low_uv=round(valid_volts[0] * 1e6),
        high_uv=round(valid_volts[1] * 1e6),
        low_value_e6=round(low * 1e6),
        high_value_e6=round(high * 1e6),
        low_level=round((low - scale.onset) * scale.levels_per_unit),
        high_level=round((high - scale.onset) * scale.levels_per_unit),
    )
