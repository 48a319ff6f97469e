"""What nodes report and what the gateway concludes. Times are seconds since 1970, UTC."""

from dataclasses import dataclass
from typing import Literal

Phase = Literal["P", "S"]


@dataclass(frozen=True, slots=True)
class Station:
    id: str
    lat: float
    lon: float


@dataclass(frozen=True, slots=True)
class Heartbeat:
    """The station was listening at this time, so its silence is evidence."""

    station: str
    time: float
    lat: float
    lon: float


@dataclass(frozen=True, slots=True)
class Pick:
    """An onset, timed by the node that saw it."""

    station: str
    time: float
    lat: float
    lon: float
    ratio: float  # STA/LTA at the onset


@dataclass(frozen=True, slots=True)
class Shaking:
    """Peaks of the larger horizontal component in the `duration_s` that follow a pick."""

    station: str
    pick_time: float
    duration_s: float
    pga: float  # m/s²
    pgv: float  # m/s


@dataclass(frozen=True, slots=True)
class Arrival:
    """A pick that an event explains."""

    station: str
    time: float
    phase: Phase
    residual: float  # observed minus predicted, s


@dataclass(frozen=True, slots=True)
class Event:
    """One revision of an earthquake's solution. What is not known is None."""

    id: str
    revision: int
    time: float
    lat: float
    lon: float
    depth_km: float | None = None
    mag: float | None = None
    mag_upper: float | None = None
    uncertainty_km: float | None = None  # radius that holds the epicentre with 90% probability
    rms_s: float | None = None
    arrivals: tuple[Arrival, ...] = ()
    retracted: bool = False

    @property
    def stations(self) -> int:
        return len({arrival.station for arrival in self.arrivals})
