"""For the tests of users' blocks."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from foreshock.clock import VirtualClock
from foreshock.flow.engine import Engine
from foreshock.flow.graph import check
from foreshock.flow.spec import FlowSpec


def run_block(plug_in: Path, kind: str, values: Iterable[object], /, **params: Any) -> list[Any]:
    """All that a block with one input and one output emits for the values. A failure raises."""
    spec = {"plugins": [str(plug_in)], "blocks": {kind: {"kind": kind, **params}}}
    emitted: list[Any] = []
    with Engine(check(FlowSpec.model_validate(spec)), VirtualClock(0)) as engine:
        engine.tap(kind, lambda packet: emitted.append(packet.value))
        for value in values:
            engine.inject(kind, value)
        engine.finish()
    if failure := engine.metrics().blocks[kind].last_failure:
        raise AssertionError(f"{kind} failed: {failure}")
    return emitted
