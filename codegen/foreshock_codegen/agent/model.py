"""The quantized agent, what was measured of it, and its file."""

from pathlib import Path
from typing import Self

from pydantic import Field, field_validator, model_validator

from foreshock_codegen.agent.footprint import Footprint
from foreshock_codegen.agent.formats import CERTAIN, FORMAT_VERSION
from foreshock_codegen.agent.quantized import QuantizedLstm
from foreshock_codegen.agent.series import Sensor
from foreshock_codegen.agent.site import LEADERS, Scale, Site
from foreshock_codegen.files import Settings, read_json, validate


class Skill(Settings):
    """How one predictor did. A warning is true if an onset follows within two horizons."""

    average_precision: float
    median_lead_s: float | None
    """Over the onsets that had a warning; None if none had."""
    onsets_warned: float
    """A share of the onsets."""
    false_warnings: float
    """A share of the warnings."""
    false_warnings_per_day: float
    """For one node."""


class QuantizationLoss(Settings):
    """Of the shipped network. For a series, it is measured on the training rows."""

    float_average_precision: float
    integer_average_precision: float
    """Like the floating-point figure, without learning on the node."""
    arithmetic_error: float
    """The largest in the hidden state, against floating point with the same int8 weights."""
    total_error: float
    """The same, against floating point with the weights as trained."""


class Report(Settings):
    held_out: bool = True
    """Whether skill was measured on steps that the weights were not fitted to."""
    onsets: int
    agent: Skill
    own_level: Skill
    """The baseline that knows only the node's present level."""
    relay: Skill
    """The baseline that knows only the highest level that the node has heard of."""
    quantization: QuantizationLoss
    footprint: Footprint


class Leader(Settings):
    id: str
    lag: int = Field(ge=1)
    """The steps by which it is ahead."""


class Node(Settings):
    """One sensor's part in an agent."""

    id: str
    lat: float
    lon: float
    scale: Scale
    site: Site
    leaders: tuple[Leader, ...] = Field(max_length=LEADERS)
    """By slot. The node subscribes to their news."""

    @property
    def sensor(self) -> Sensor:
        return Sensor(self.id, self.lat, self.lon, self.scale.onset, self.scale.clear)


class QuantizedAgent(Settings):
    version: int
    lstm: QuantizedLstm
    threshold: int = Field(ge=1, le=CERTAIN)
    """The probability that raises a warning."""
    step_ms: int = Field(gt=0)
    horizon_steps: int = Field(gt=0)
    nodes: tuple[Node, ...] = ()
    """Empty in an agent that serves any fleet."""
    report: Report | None = None
    """None in an agent that was set on rules."""

    @model_validator(mode="after")
    def _check_leaders(self) -> Self:
        ids = {node.id for node in self.nodes}
        if any(leader.id not in ids for node in self.nodes for leader in node.leaders):
            raise ValueError("every leader must be one of the nodes")
        return self

    @field_validator("version")
    @classmethod
    def _check_version(cls, version: int) -> int:
        if version != FORMAT_VERSION:
            raise ValueError(f"this release reads version {FORMAT_VERSION}; train the agent again")
        return version


def save_agent(model: QuantizedAgent, path: Path) -> None:
    path.write_text(model.model_dump_json() + "\n", encoding="utf-8")


def load_agent(path: Path) -> QuantizedAgent:
    return validate(read_json(path), QuantizedAgent, file=path)
