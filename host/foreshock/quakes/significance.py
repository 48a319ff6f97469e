"""Which earthquakes are worth acting on."""

from pydantic import Field

from foreshock.quakes.model import Event
from foreshock_codegen.files import Settings


class SignificanceRules(Settings):
    min_mag: float = Field(default=7.0, ge=-2, le=10)
    max_depth_km: float = Field(default=100.0, gt=0)


def is_significant(event: Event, rules: SignificanceRules) -> bool:
    """Judges an estimate by its upper bound: acting in vain costs less than acting late.

    An unknown depth passes; an unknown magnitude does not.
    """
    mag = event.mag if event.mag_upper is None else event.mag_upper
    if event.retracted or mag is None:
        return False
    return mag >= rules.min_mag and (event.depth_km or 0.0) <= rules.max_depth_km
