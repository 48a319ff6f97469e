"""Run the firmware's own agent code over recorded levels, in this process."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foreshock_codegen import native
from foreshock_codegen.agent.formats import Flags, Ints
from foreshock_codegen.agent.site import FEATURE_COUNT, LEADERS, TERMS, Site

NOBODY = NOTHING = -1

_DECLARATIONS = """
typedef struct { size_t steps, nodes; void *level, *sites, *leaders, *ages; } fs_streams;
void fs_trace_gauges(fs_streams *, void *, void *, void *);
void fs_trace_features(fs_streams *, void *, void *, void *, void *);
size_t fs_fleet_agent_size(void);
size_t fs_fleet_news_size(void);
void fs_fleet_run(fs_streams *, void *, void *, void *, void *, void *, void *);
"""
_HERE = Path(__file__).parent
_ERRATIC = 3  # The condition after sound, dead and late.
_FAULT_STEPS = 64  # How long a link stays in one condition.


@dataclass(frozen=True)
class Streams:
    """What some nodes measured, each from its start, and who hears whom."""

    level: Ints
    """[step, node]: int16, or MISSING."""
    sites: tuple[Site, ...]
    leaders: Ints
    """[node, slot]: a node, or NOBODY."""
    ages: Ints | None = None
    """[step, node, slot]: the leader's news from this many steps ago arrives, or NOTHING.
    With None, all news arrives within its step."""


def faulty_ages(shape: tuple[int, ...], rng: np.random.Generator, share: float) -> Ints:
    """`Streams.ages` for levels of this shape.

    For `share` of the time, a link is dead, or late, or loses, repeats and reorders news.
    """
    steps, nodes = shape
    chances = (1 - share, share / 3, share / 3, share / 3)
    spells = rng.choice(4, (steps // _FAULT_STEPS + 1, nodes, LEADERS), p=chances).astype(np.int8)
    erratic = rng.integers(NOTHING, 3, (steps, nodes, LEADERS), np.int8)
    condition = spells.repeat(_FAULT_STEPS, axis=0)[:steps]
    steady = np.array([0, NOTHING, 1, 0], np.int8)[condition]
    return np.where(condition == _ERRATIC, erratic, steady)


class Trace(NamedTuple):
    """Each is [step, node, ...]. firmware/agent/features.h describes the terms."""

    height: Ints
    surging: Flags
    terms: Ints
    inputs: Ints


class FleetRun(NamedTuple):
    probability: Ints
    """[step, node], of CERTAIN."""
    warnings: Flags
    """[step, node]"""
    sent: Flags
    """[step, node]: the node published news."""
    fallbacks: Ints
    """[node]: how often it went back to the shipped weights."""

    @property
    def messages(self) -> Ints:
        """[node]"""
        return np.asarray(self.sent.sum(axis=0))


def trace(streams: Streams) -> Trace:
    """The surges that the nodes see, and their LSTMs' inputs."""
    library, shape = _trace_library(), streams.level.shape
    kind, height = np.empty(shape, np.uint8), np.empty(shape, np.int16)
    surging = np.empty(shape, np.bool_)
    terms, inputs = (np.empty((*shape, width), np.int16) for width in (TERMS, FEATURE_COUNT))
    _call(library, "fs_trace_gauges", streams, kind, height, surging)
    _call(library, "fs_trace_features", streams, kind, height, terms, inputs)
    return Trace(height, surging, terms, inputs)


def run_fleet(kernel: Mapping[str, str], streams: Streams) -> FleetRun:
    """Whole agents, learning as they go. `kernel` is the generated lstm.h and lstm.c."""
    generated = {f"generated/{name}": text for name, text in kernel.items()}
    library = native.load_library(agent_sources() | _harness("fleet.c") | generated, _DECLARATIONS)
    shape = streams.level.shape
    agents = np.empty((shape[1], library.lib.fs_fleet_agent_size()), np.uint8)
    news = np.empty((*shape, library.lib.fs_fleet_news_size()), np.uint8)
    probability, fallbacks = np.empty(shape, np.uint16), np.zeros(shape[1], np.uint16)
    warnings, sent = np.empty((2, *shape), np.bool_)
    _call(library, "fs_fleet_run", streams, agents, news, probability, warnings, sent, fallbacks)
    return FleetRun(probability.astype(np.int32), warnings, sent, fallbacks.astype(np.int32))


def agent_sources() -> dict[str, str]:
    """firmware/agent/: among the installed data, or beside the packages in a checkout."""
    installed = _HERE.parents[1] / "foreshock" / "data" / "firmware"
    folder = (installed if installed.is_dir() else _HERE.parents[2] / "firmware") / "agent"
    return {f"agent/{path.name}": path.read_text("utf-8") for path in sorted(folder.glob("*.[ch]"))}


def _harness(unit: str) -> dict[str, str]:
    return {
        f"harness/{name}": (_HERE / "harness" / name).read_text("utf-8")
        for name in ("streams.h", unit)
    }


@cache
def _trace_library() -> native.Library:
    sources = {
        name: text
        for name, text in agent_sources().items()
        if Path(name).stem in ("fixed", "site", "gauge", "features")
    }
    return native.load_library(sources | _harness("trace.c"), _DECLARATIONS)


def _call(library: native.Library, name: str, streams: Streams, *arrays: NDArray[Any]) -> None:
    steps, nodes = streams.level.shape
    ages = 0 if streams.ages is None else streams.ages
    given = (
        np.ascontiguousarray(streams.level, np.int16),
        np.array([site.words() for site in streams.sites], np.int16),
        np.ascontiguousarray(streams.leaders, np.int32),
        np.ascontiguousarray(np.broadcast_to(ages, (steps, nodes, LEADERS)), np.int8),
    )
    buffer: Any = library.ffi.from_buffer
    described = library.ffi.new("fs_streams *", (steps, nodes, *map(buffer, given)))
    getattr(library.lib, name)(described, *map(buffer, arrays))
