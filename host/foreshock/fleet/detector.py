"""The trigger's settings, as users write them and as the C detector takes them."""

from typing import Any, Self

from pydantic import Field, model_validator

from foreshock_codegen.errors import InputError
from foreshock_codegen.files import Settings


def require_below(settings: Settings, lower: str, upper: str) -> None:
    low, high = getattr(settings, lower), getattr(settings, upper)
    if low >= high:
        raise InputError(
            f"{low:g} is not below {upper}, which is {high:g}",
            place=lower,
            remedy=f"Lower {lower} or raise {upper}.",
        )


class Detector(Settings):
    highpass_hz: float = Field(default=1.0, ge=0.1, le=10)
    sta_s: float = Field(default=0.5, ge=0.05, le=60)
    lta_s: float = Field(default=10.0, ge=1, le=600)
    trigger_on: float = Field(default=4.0, gt=1, le=250)
    trigger_off: float = Field(default=1.5, ge=1, le=250)
    noise_floor_ug: int = Field(default=10, ge=1, le=65_535)

    @model_validator(mode="after")
    def _can_trigger(self) -> Self:
        require_below(self, "sta_s", "lta_s")
        require_below(self, "trigger_off", "trigger_on")
        if self.trigger_on >= (most := self.lta_s / self.sta_s):
            raise InputError(
                f"the ratio can never reach {self.trigger_on:g}, as lta_s / sta_s is {most:g}",
                place="trigger_on",
                remedy="Lower trigger_on, or lengthen lta_s.",
            )
        return self

    def on_wire(self, sample_rate_hz: int) -> dict[str, Any]:
        """Fields of `messages.Settings`."""
        trigger_off_q8 = round(self.trigger_off * 256)
        return {
            "sample_rate_hz": sample_rate_hz,
            "highpass_mhz": round(self.highpass_hz * 1000),
            "sta_ms": int(self.sta_s * 1000),
            "lta_ms": round(self.lta_s * 1000),
            "trigger_on_q8": max(round(self.trigger_on * 256), trigger_off_q8 + 1),
            "trigger_off_q8": trigger_off_q8,
            "noise_floor_ug": self.noise_floor_ug,
        }
