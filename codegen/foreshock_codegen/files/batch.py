"""Consecutive rows of a file of points or boxes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foreshock_codegen.files.positions import AXES

Floats = NDArray[np.float64]

POINT = ("lat", "lon")
BOX = ("south", "west", "north", "east")

_LIMITS = {"lat": 90, "lon": 180}


@dataclass(frozen=True)
class Batch:
    columns: dict[str, Floats]
    """Checked degrees, in the order of `POINT` or `BOX`, and then any `time` in Unix seconds."""
    share_read: float | None
    """How much of the file has been read by now, if that is known."""


def first_misplaced(columns: Mapping[str, Floats]) -> int | None:
    """The index of the first row that is no place on Earth."""
    tests = [np.abs(columns[name]) <= _LIMITS[AXES[name]] for name in columns if name in AXES]
    if "south" in columns:
        tests.append(columns["south"] <= columns["north"])
    sound = np.logical_and.reduce(tests)
    return None if sound.all() else int(sound.argmin())
