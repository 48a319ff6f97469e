"""A softmax in integer C, for the outputs of a kernel."""

import math
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from foreshock_codegen.agent.formats import CERTAIN
from foreshock_codegen.agent.quantized import Encoding
from foreshock_codegen.errors import InputError

_TEMPLATES = Environment(
    loader=PackageLoader("foreshock_codegen.agent.onnx_import"),
    undefined=StrictUndefined,
    keep_trailing_newline=True,
)
_LOGIT_BITS = 12  # Then 16 bits hold every gap between logits whose exp(-gap) counts.
_LARGEST_LOGIT = 2 ** (30 - _LOGIT_BITS)
_DECAYS = [round(2**16 * math.exp(-(2.0 ** (bit - _LOGIT_BITS)))) for bit in range(16)]


def softmax_sources(outputs: Sequence[Encoding]) -> dict[str, str]:
    """The text of softmax.h and softmax.c."""
    classes = list(map(_in_fixed_point, outputs))
    return {
        name: _TEMPLATES.get_template(f"{name}.j2").render(
            classes=classes, logit_bits=_LOGIT_BITS, decays=_DECAYS, certain=CERTAIN
        )
        for name in ("softmax.h", "softmax.c")
    }


def _in_fixed_point(output: Encoding) -> tuple[int, int, int]:
    """An offset, a factor of at most 2**15 and a shift."""
    if abs(output.offset) + 2**15 * output.scale >= _LARGEST_LOGIT:
        raise InputError("its logits are too large for 32 bits", place="Softmax")
    gain = output.scale * 2**_LOGIT_BITS
    shift = min(15 - math.frexp(gain)[1], 31)
    return round(output.offset * 2**_LOGIT_BITS), round(gain * 2**shift), shift
