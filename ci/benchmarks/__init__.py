"""Each module or package here is one benchmark, whose `figures()` yields `Figure`s."""

import os
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("FORESHOCK_TEST_DATA", Path(__file__).parents[3] / "shared" / "data"))


@dataclass(frozen=True)
class Figure:
    name: str
    ours: float
    peer: float | None
    peer_name: str | None
    unit: str
    target: str = ""
