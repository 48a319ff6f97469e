"""What nodes report and what the gateway concludes. Times are seconds since 1970, UTC."""

import math
from dataclasses import dataclass
from typing import Literal

import shapely
from shapely.geometry.base import BaseGeometry

from foreshock.flow import packet_type

Phase = Literal["P", "S"]

FLEET = "fleet"  # the source of our own detections
EARTHQUAKE = "earthquake"


@dataclass(frozen=True, slots=True)
class Station:
    id: str
    lat: float
    lon: float


@packet_type("quakes.heartbeat")
@dataclass(frozen=True, slots=True)
class Heartbeat:
    """The station was listening at this time, so its silence is evidence."""

    station: str
    time: float
    lat: float
    lon: float


@packet_type("quakes.pick")
@dataclass(frozen=True, slots=True)
class Pick:
    """An onset, timed by the node that saw it."""

    station: str
    time: float
    lat: float
    lon: float
    ratio: float  # STA/LTA at the onset
    clock_error: float = 0.0  # how far the node says that its clock may be out, s


@packet_type("quakes.shaking")
@dataclass(frozen=True, slots=True)
class Shaking:
    """Peaks of the larger horizontal component in the `duration_s` that follow a pick."""

    station: str
    pick_time: float
    duration_s: float
    pga: float  # m/s²
    pgv: float  # m/s


@packet_type("quakes.arrival")
@dataclass(frozen=True, slots=True)
class Arrival:
    """A pick that an event explains."""

    station: str
    time: float
    phase: Phase
    residual: float  # observed minus predicted, s


@packet_type("quakes.event")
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
    source: str = FLEET  # whose catalogue the id belongs to, in lower case: "usgs", "emsc"
    aliases: tuple[str, ...] = ()  # other ids of the same earthquake
    updated: float | None = None  # when the source made this revision
    mag_type: str | None = None
    kind: str = EARTHQUAKE  # a QuakeML event type, such as "quarry blast"
    place: str | None = None
    intensity: float | None = None  # peak Modified Mercalli intensity
    merged_into: str | None = None  # of a retraction: the event that this one turned out to be

    @classmethod
    def deletion(
        cls, name: str, source: str, updated: float | None = None, aliases: tuple[str, ...] = ()
    ) -> "Event":
        """A retraction that says neither when nor where. Merging fills those in."""
        unknown = (math.nan,) * 3
        return cls(
            name, 1, *unknown, retracted=True, source=source, aliases=aliases, updated=updated
        )

    @property
    def located(self) -> bool:
        return math.isfinite(self.time + self.lat + self.lon)

    @property
    def stations(self) -> int:
        return len({arrival.station for arrival in self.arrivals})


@packet_type(
    "quakes.hazard",
    to_plain=lambda hazard: {**vars(hazard), "area": hazard.area.wkb},
    from_plain=lambda plain: Hazard(**{**plain, "area": shapely.from_wkb(plain["area"])}),
)
@dataclass(frozen=True)
class Hazard:
    """Any other reason to stage imagery. A later one with the same id replaces it."""

    id: str
    kind: str  # such as "river", "manual" or "demand"
    time: float
    area: BaseGeometry  # longitude and latitude, cut at the antimeridian
    severity: float = 1.0  # 0 to 1
    label: str = ""
    until: float | None = None  # when it ceases to count; without one, its scores only decay


@packet_type("quakes.trigger")
@dataclass(frozen=True, slots=True)
class Trigger:
    """The latest on a cause for staging; not `active` once it has ceased to be one."""

    cause: Event | Hazard
    active: bool = True
    reason: str = ""
