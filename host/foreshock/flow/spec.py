"""A flow as the user writes it. `check` gives it meaning."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Discriminator, Field, StrictInt, Tag

from foreshock.flow.store.settings import Faults
from foreshock_codegen.files import Settings

WhenFull = Literal["wait", "drop_oldest", "drop_newest"]


class BlockSpec(Settings):
    """Every other key is a parameter, which the kind's own schema checks."""

    model_config = ConfigDict(extra="allow")

    kind: str
    queue_size: int | None = Field(default=None, ge=1)  # The flow's, unless given.
    when_full: WhenFull | None = None  # "wait", unless given.


class RestartSpec(Settings):
    """The pause before a failed block is opened again doubles from `first_s` to `longest_s`."""

    first_s: float = Field(default=0.1, gt=0)
    longest_s: float = Field(default=30.0, gt=0)
    after_failures: int = Field(default=100, ge=1)  # In a row, for errors but `Unavailable`.


class ClusterSpec(Settings):
    on: StrictInt | str  # A number of local workers, or the address of a Dask scheduler.
    blocks: tuple[str, ...] = ()
    partitions: int = Field(default=4, ge=1, le=1024)  # The most tasks that one batch becomes.

    @property
    def where(self) -> str:
        return str(self.on)


class GraphSpec(Settings):
    """A graph that serves as a kind of block. Each of its pins names one or more inside it."""

    version: Literal[1] = 1
    inputs: dict[str, str | tuple[str, ...]] = Field(default_factory=dict)
    outputs: dict[str, str | tuple[str, ...]] = Field(default_factory=dict)
    params: dict[str, Any] = Field(default_factory=dict)  # With their defaults.
    required: tuple[str, ...] = ()  # Parameters that have no default.
    blocks: dict[str, BlockSpec] = Field(min_length=1)
    wires: tuple[str, ...] = ()
    graphs: "Graphs" = Field(default_factory=dict)


Graphs = dict[
    str,
    Annotated[
        Annotated[str, Tag("file")] | Annotated[GraphSpec, Tag("table")],
        Discriminator(lambda value: "file" if isinstance(value, str) else "table"),
    ],
]
GraphSpec.model_rebuild()


class FlowSpec(Settings):
    version: Literal[1] = 1
    plugins: tuple[str, ...] = ()  # Python files, from the flow's folder.
    blocks: dict[str, BlockSpec] = Field(default_factory=dict)
    wires: tuple[str, ...] = ()
    queue_size: int = Field(default=1024, ge=1)  # Packets that may wait at one block.
    restart: RestartSpec = RestartSpec()
    cluster: ClusterSpec | None = None
    faults: Faults | None = None  # None: no store, and so nothing outlasts the process.
    graphs: Graphs = Field(default_factory=dict)  # Sub-graphs, or the files that hold them.
