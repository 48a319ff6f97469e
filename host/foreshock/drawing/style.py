"""The look of every figure, and how one gets into a page."""

import warnings
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib
from matplotlib.figure import Figure

INK, MUTED, GRID = "#1c2733", "#6b7785", "#e3e7ec"
P_WAVE, S_WAVE, WARNING, ONSET = "#d1352b", "#1f6fc5", "#e09a12", "#7a3fb0"
ZONE_COLOURS = ("#1b8a6b", "#1f6fc5", "#b06a12", "#7a3fb0", "#a8326e")


@contextmanager
def house_style() -> Iterator[None]:
    style: dict[Any, Any] = {
        "font.size": 9,
        "text.color": INK,
        "text.parse_math": False,  # A $ in a name is a $.
        "axes.edgecolor": MUTED,
        "axes.labelcolor": MUTED,
        "xtick.color": MUTED,
        "ytick.color": MUTED,
        "grid.color": GRID,
        "axes.axisbelow": True,
        "legend.frameon": False,
        "figure.constrained_layout.use": True,
        "svg.fonttype": "none",  # The browser has fonts for every script.
        "svg.hashsalt": "foreshock",
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def as_data_url(figure: Figure) -> str:
    image = BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    # Text stays text in the SVG, and XML has no way to write most control characters.
    legal = image.getvalue().translate(None, bytes(set(range(32)) - set(b"\t\n\r")))
    return "data:image/svg+xml;base64," + b64encode(legal).decode()
