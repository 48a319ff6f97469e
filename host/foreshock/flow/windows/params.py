"""What a window can be asked to do."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from foreshock.flow.expression import Expression
from foreshock.flow.expression.readings import Margin, Span
from foreshock.flow.windows.aggregates import parse_aggregate
from foreshock_codegen.errors import InputError
from foreshock_codegen.files import Settings

MOST_OVERLAPS = 1000


def _checked(text: str) -> str:
    parse_aggregate(text)
    return text


class WindowParams(Settings):
    size: Span | None = None
    slide: Span | None = None
    gap: Span | None = None
    by: Literal["event_time", "processing_time", "count"] | None = None
    time: Expression | None = None
    key: Expression | None = None
    aggregates: dict[str, Annotated[str, AfterValidator(_checked)]] = Field(
        default_factory=lambda: {"count": "count()"}
    )
    packets: bool = False
    lateness: Margin = 0
    idle: Span | None = None
    max_ahead: Margin | None = None
    max_open: int = Field(default=100_000, ge=1)
    max_items: int = Field(default=100_000, ge=1)

    @property
    def measure(self) -> str:
        return self.by or ("event_time" if self.time else "processing_time")

    @model_validator(mode="after")
    def _has_a_shape(self) -> Self:
        if (self.size is None) == (self.gap is None) or (self.gap and self.slide):
            remedy = "Give size (tumbling), size and slide (sliding), or gap (session)."
            raise InputError("the window needs exactly one shape", remedy=remedy)
        if self.size and self.slide and not 1 <= self.size / self.slide <= MOST_OVERLAPS:
            remedy = f"Keep it between size / {MOST_OVERLAPS} and size."
            raise InputError("slide does not suit size", remedy=remedy)
        if self.by == "count" and any(
            (each or 0) % 1 for each in (self.size, self.slide, self.gap)
        ):
            raise InputError("packets are counted whole", remedy="Remove the fraction.")
        if taken := sorted(self.aggregates.keys() & {"key", "start", "end"}):
            raise InputError(f"results already have a field {taken[0]}", remedy="Rename it.")
        return self

    @model_validator(mode="after")
    def _suits_its_measure(self) -> Self:
        if self.measure == "event_time":
            if self.time is None:
                raise InputError("event time needs time", remedy='Add time = "FIELD".')
        elif self.time or self.lateness or self.max_ahead is not None:
            remedy = 'Remove them, or use by = "event_time" with time = "FIELD".'
            raise InputError("time, lateness and max_ahead need event time", remedy=remedy)
        elif self.idle and self.measure == "processing_time":
            raise InputError("processing time is never idle", remedy="Remove idle.")
        return self
