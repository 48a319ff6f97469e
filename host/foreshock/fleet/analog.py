"""Gauges: sensors whose output is a voltage, and the line that turns it into their unit."""

from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, model_validator

from foreshock_codegen.errors import InputError
from foreshock_codegen.files import Settings

FULL_SCALE_VOLTS = 3.3
LOWEST_VOLTS = 0.05
"""Less is taken for a broken wire, and the reading is missing."""

_LEAST_SPAN_VOLTS = 0.01  # A dozen counts of a 12-bit converter.

_Volts = Annotated[float, Field(ge=0, le=FULL_SCALE_VOLTS)]
_Reading = Annotated[float, Field(ge=-1e9, le=1e9)]  # Nodes count millionths, in 64 bits.


class Calibration(Settings):
    """Two points of a straight line, which goes on beyond them."""

    volts: tuple[_Volts, _Volts] = Field(description="two voltages at the pin, as in [0.6, 3.0]")
    reads: tuple[_Reading, _Reading] = Field(description="what they stand for, as in [0.0, 5.0]")

    @model_validator(mode="after")
    def _is_a_slope(self) -> Self:
        remedy = "Give two points that are far apart, such as the ends of the sensor's range."
        if abs(self.volts[1] - self.volts[0]) < _LEAST_SPAN_VOLTS:
            raise InputError("the voltages are all but the same", place="volts", remedy=remedy)
        if self.reads[0] == self.reads[1]:
            raise InputError("the readings are the same", place="reads", remedy=remedy)
        return self

    @property
    def units_per_volt(self) -> float:
        return (self.reads[1] - self.reads[0]) / (self.volts[1] - self.volts[0])

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the most that the input can read."""
        ends = self.reading_at(LOWEST_VOLTS), self.reading_at(FULL_SCALE_VOLTS)
        return min(ends), max(ends)

    def reading_at(self, volts: float) -> float:
        return self.reads[0] + (volts - self.volts[0]) * self.units_per_volt

    def volts_for(self, readings: ArrayLike) -> NDArray[np.float64]:
        """What the sensor puts out, which may be more than the input can take."""
        offsets = np.asarray(readings, np.float64) - self.reads[0]
        return self.volts[0] + offsets / self.units_per_volt
