"""What is particular to one node's agent: firmware/agent/site.h, and the scale of its levels."""

from enum import IntEnum
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from foreshock_codegen.agent.formats import Floats, Ints
from foreshock_codegen.agent.series import Sensor
from foreshock_codegen.files import Settings, validate

Int16 = Annotated[int, Field(ge=-32768, le=32767)]

LEADERS = 3
TERMS = 2 + 2 * LEADERS
LEADER_GAPS = slice(2, None, 2)
"""Among the terms."""
FEATURE_COUNT = 8
SITE_WORDS = 7 + 2 * LEADERS + TERMS
FORECAST_BITS = 8
MISSING = -32768
"""In place of a level: no reading."""
SPAN = 512
"""Levels from a sensor's clear level to its onset level."""
HEIGHT_LIMIT = 4095
MAX_STEPS = 32767


class Learning(IntEnum):
    """Whose precedents a node learns from."""

    OFF = 0
    OWN = 1
    SHARED = 2


class Site(Settings):
    """The fields of `fs_agent_site`, in order."""

    onset_level: Int16
    clear_level: Int16
    horizon: int = Field(ge=1, le=MAX_STEPS)
    dead_band: int = Field(default=24, ge=0, le=HEIGHT_LIMIT)
    heartbeat: int = Field(default=12, ge=1, le=MAX_STEPS)
    learning: Learning = Learning.OWN
    lags: tuple[Int16, ...] = Field(default=(1,) * LEADERS, min_length=LEADERS, max_length=LEADERS)
    usual_gaps: tuple[Int16, ...] = Field(
        default=(0,) * LEADERS, min_length=LEADERS, max_length=LEADERS
    )
    forecast_weights: tuple[Int16, ...] = Field(
        default=(0,) * TERMS, min_length=TERMS, max_length=TERMS
    )
    forecast_bias: Int16 = 0

    def words(self) -> tuple[int, ...]:
        """`fs_agent_site.words`: SITE_WORDS signed 16-bit values."""
        return tuple(np.hstack([value for _, value in self]).tolist())


class Scale(Settings):
    """From a sensor's units to levels: 0 at the onset, and SPAN away at the clear level."""

    onset: float
    clear: float

    @model_validator(mode="after")
    def _check_span(self) -> Self:
        if self.onset == self.clear:
            raise ValueError("the onset and clear levels must differ")
        return self

    @classmethod
    def of(cls, sensor: Sensor) -> "Scale":
        levels = {"onset": sensor.onset, "clear": sensor.clear}
        return validate(levels, cls, place=f"sensor {sensor.id}")

    @property
    def direction(self) -> int:
        """1 where high is bad, -1 where low is."""
        return 1 if self.onset > self.clear else -1

    @property
    def levels_per_unit(self) -> float:
        """Positive. A level is this times (value - onset), to within one."""
        return SPAN / abs(self.onset - self.clear)

    def levels(self, values: Floats) -> Ints:
        """Rounded toward the calm side, so that surges are exactly those of the values."""
        heights = np.floor(SPAN * ((values - self.onset) / (self.onset - self.clear)))
        levels = self.direction * heights.clip(MISSING + 1, -MISSING - 1)
        return np.where(np.isnan(values), MISSING, levels).astype(np.int16)

    def site(self, horizon: int, learning: Learning) -> Site:
        clear_level = -self.direction * SPAN
        return Site(onset_level=0, clear_level=clear_level, horizon=horizon, learning=learning)
