"""The number formats that the quantizer, the integer reference and the generated C share.

Qn is an integer that counts in units of 2**-n.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

FORMAT_VERSION = 1
"""Of model files and weights in C. It changes with the formats, the layout or the features."""

GATES = ("input", "forget", "output", "candidate")
"""In storage order; the three sigmoids come first."""

SIGNAL_BITS = 13  # Inputs and hidden state share a format, so one dot product covers both.
CELL_BITS = 12  # The agent's, and the most that any layer has.
FEWEST_CELL_BITS = 7
LOGIT_BITS = 12  # The agent's head: its weights and its bias.
CURVE_BITS = 14  # What goes into an activation.
GATE_BITS = 15  # What comes out of one.
SCALE_BITS = 16  # A row gives (sum * scale >> SCALE_BITS) + bias, which is one SMLAWB.
HEAD_DROP_BITS = 6  # Dropped from each of the head's products, which reach 2**28.

# A sum stays below 256 * 2**7 * (2**15 + 2**13) = 1.25 * 2**30. The scale at least halves it,
# which leaves room in int32 for the bias.
MAX_INPUTS = 256
MAX_UNITS = 256
MAX_SCALE = 32767
MAX_BIAS = 1 << 29
MAX_HIDDEN = 64
"""Of the agent."""

CELL_LIMIT = 2.0 ** (15 - CELL_BITS)
WEIGHT_LIMIT = 7.9
"""The agent's weights and biases stay within it, which is about all that its head can hold."""
CERTAIN = 65535
"""A probability of one."""

CURVE_RANGE_BITS = 19  # Logits saturate at ±16, well after the sigmoid has rounded to 0 or 1.
CURVE_STEP_BITS = 11  # An entry every 1/8.


def to_fixed(values: Floats, bits: int) -> Ints:
    return np.asarray(np.rint(values * 2.0**bits), np.int64)


def to_float(values: Ints, bits: int) -> Floats:
    return values.astype(np.float32) * np.float32(2.0**-bits)


def saturate(values: Ints) -> Ints:
    """Clamp to the range of int16."""
    return np.clip(values, -32768, 32767)


def _curve_table() -> Ints:
    """Entries lie a little outside the curve, so that the chords between them have no bias."""
    end = 1 << (CURVE_RANGE_BITS - 1)
    halves = np.arange(-end, end + 1, 1 << CURVE_STEP_BITS) / 2 ** (CURVE_BITS + 1)
    exact = np.tanh(halves)
    curvature = -2 * exact * (1 - exact**2)
    return saturate(to_fixed(exact - curvature * (halves[1] - halves[0]) ** 2 / 12, GATE_BITS))


CURVE_TABLE = _curve_table()
"""tanh(z / 2), which is also 2 * sigmoid(z) - 1. Rows that feed a tanh are stored doubled."""
