"""Each module or package here is one benchmark, whose `figures()` yields `Figure`s."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    ours: float
    peer: float | None
    peer_name: str | None
    unit: str
    target: str = ""
