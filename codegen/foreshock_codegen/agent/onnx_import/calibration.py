"""Inputs that show the quantizer what to expect: [step, lane, input]."""

import math
from pathlib import Path

import numpy as np

from foreshock_codegen.agent.formats import Floats
from foreshock_codegen.errors import InputError
from foreshock_codegen.files.numbers import parse_number
from foreshock_codegen.files.table import open_table

_LANES = 32
_LONGEST_HOLD = 32


def read_calibration(path: Path, inputs: int) -> Floats:
    """A CSV with a row a step and a column an input, as one lane. A column of times is left out."""
    with open_table(path, [["time"], []]) as table:
        others = table.add_other_columns()
        columns = {key: column for key, column in others.items() if column.heading}
        if len(columns) != inputs:
            problem = f"has {len(columns)} columns of values, but the model takes {inputs} a step"
            raise table.header_error(problem, "Keep a column for each input, in the model's order.")
        rows = _header_as_rows([column.heading for column in columns.values()])
        rows += [[row.number(key) for key in columns] for row in table]
    if not rows:
        raise InputError("has no values", file=path, remedy="Add rows below the header.")
    return np.array(rows)[:, None]


def _header_as_rows(headings: list[str]) -> list[list[float]]:
    """NumPy writes no header. pandas heads unnamed columns 0, 1, 2, so those pass for names."""
    try:
        numbers = [parse_number(heading, decimal_marks=".,") for heading in headings]
    except InputError:
        return []
    return [] if numbers == list(range(len(numbers))) else [numbers]


def random_inputs(low: float, high: float, inputs: int, steps: int, seed: int) -> Floats:
    """Values across the range. Some lanes hold each for long, which is what fills a cell."""
    if not (math.isfinite(high - low) and low < high):
        remedy = "Give two finite numbers, the lower first."
        raise InputError(f"{low:g} to {high:g} is not a range of inputs", remedy=remedy)
    values = np.random.default_rng(seed).uniform(low, high, (steps, _LANES, inputs))
    holds = np.geomspace(1, _LONGEST_HOLD, _LANES).round().astype(int)
    return np.asarray(values[np.arange(steps)[:, None] // holds, np.arange(_LANES)])


def cut_into_lanes(streams: Floats, steps: int) -> Floats:
    """Windows of each lane, the last of them up to its end. Short lanes are repeated to fit."""
    rows = np.resize(streams, (max(len(streams), steps), *streams.shape[1:]))
    starts = np.minimum(np.arange(0, len(rows), steps), len(rows) - steps)
    windows = rows[np.arange(steps)[:, None] + starts]
    return np.asarray(windows.reshape(steps, -1, streams.shape[2]))
