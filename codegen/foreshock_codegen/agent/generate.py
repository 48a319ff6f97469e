"""Write the integer LSTM as C: a kernel specialised to its shape, and its weights as data."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from foreshock_codegen.agent import formats
from foreshock_codegen.agent.model import QuantizedAgent, QuantizedLstm

_TEMPLATES = Environment(
    loader=PackageLoader("foreshock_codegen.agent"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def generate_c(model: QuantizedAgent) -> dict[str, str]:
    """The text of lstm.h and lstm.c."""
    return lstm_sources(model.lstm, model.threshold)


def lstm_sources(lstm: QuantizedLstm, threshold: int) -> dict[str, str]:
    return {
        name: _TEMPLATES.get_template(f"{name}.j2").render(
            lstm=lstm, threshold=threshold, formats=formats
        )
        for name in ("lstm.h", "lstm.c")
    }
