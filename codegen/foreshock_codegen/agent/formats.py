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
CELL_BITS = 12
LOGIT_BITS = 12  # What goes into an activation; biases and the head's weights too.
GATE_BITS = 15  # What comes out of one.
SCALE_BITS = 12  # A weight is its int8 value times its row's uint8 scale.

# The largest sum is 8 * 2**7 * 2**15 + 64 * 2**7 * 2**13 = 1.5 * 2**26. Without its low four
# bits it takes any scale within int32, so no core needs a 64-bit product.
MAX_INPUTS = 8
MAX_HIDDEN = 64
SUM_DROP_BITS = 4
HEAD_DROP_BITS = 6  # Likewise from each of the head's products, which reach 2**28.

CELL_LIMIT = 2.0 ** (15 - CELL_BITS)
WEIGHT_LIMIT = 127 * 255 / 2**SCALE_BITS
CERTAIN = 65535
"""A probability of one."""

TABLE_STEP_BITS = 8  # An entry every 1/16; interpolation is then good to 5e-5.
TABLE_END = 12 << LOGIT_BITS  # From here on the sigmoid rounds to one.


def to_fixed(values: Floats, bits: int) -> Ints:
    return np.asarray(np.rint(values * 2.0**bits), np.int64)


def to_float(values: Ints, bits: int) -> Floats:
    return values.astype(np.float32) * np.float32(2.0**-bits)


def saturate(values: Ints) -> Ints:
    """Clamp to the range of int16."""
    return np.clip(values, -32768, 32767)


def _sigmoid_table() -> Ints:
    logits = np.arange(0, TABLE_END + 1, 1 << TABLE_STEP_BITS) / 2**LOGIT_BITS
    return to_fixed(1 / (1 + np.exp(-logits)), GATE_BITS)


SIGMOID_TABLE = _sigmoid_table()
