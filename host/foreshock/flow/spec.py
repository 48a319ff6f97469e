"""A flow as the user writes it. `check` gives it meaning."""

from typing import Literal

from pydantic import ConfigDict, Field

from foreshock_codegen.files import Settings


class BlockSpec(Settings):
    """Every key but `kind` is a parameter, which the kind's own schema checks."""

    model_config = ConfigDict(extra="allow")

    kind: str


class FlowSpec(Settings):
    version: Literal[1] = 1
    blocks: dict[str, BlockSpec] = Field(default_factory=dict)
    wires: tuple[str, ...] = ()
    queue_size: int = Field(default=1024, ge=1)  # Packets that may wait at one block.
