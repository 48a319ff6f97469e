"""What `solve` answers. A figure is None where there is no steady state to describe."""

from dataclasses import dataclass
from enum import StrEnum


class Method(StrEnum):
    JACKSON = "exact: Jackson network"
    GENERAL = "exact: M/G/1"
    BREAKDOWNS = "exact: M/G/1 with breakdowns"
    TWO_MOMENT = "approximate: two-moment decomposition"
    AFTER_OUTAGES = "approximate: two-moment decomposition, can be far off after long outages"
    OVERLOADED = "none: overloaded"
    AFTER_OVERLOAD = "none: fed by an overloaded station"
    EXACT_SUM = "exact: sum over stations, Little's law"
    APPROXIMATE_SUM = "approximate: sum over stations, Little's law"
    SHARED_THREAD = "approximate: multi-class M/G/1, as if arrivals were Poisson"

    @property
    def exact(self) -> bool:
        return self.startswith("exact")


@dataclass(frozen=True)
class StationFigures:
    """Means; times are for one visit. The job at the server is not in the queue, even in repair."""

    method: Method
    rate: float  # Visits offered in a unit of time, feedback included.
    availability: float
    utilisation: float  # rate / (service_rate * availability)
    p_empty: float | None = None
    in_system: float | None = None
    in_queue: float | None = None
    time_in_system: float | None = None
    time_in_queue: float | None = None


@dataclass(frozen=True)
class NetworkFigures:
    method: Method
    rate: float  # Arrivals from outside: the throughput, when stable.
    bottleneck: str
    headroom: float | None  # The factor on all arrivals at which the bottleneck saturates.
    in_system: float | None = None
    time_in_system: float | None = None


@dataclass(frozen=True)
class Solution:
    stable: bool
    unstable: tuple[str, ...]
    stations: dict[str, StationFigures]
    network: NetworkFigures
