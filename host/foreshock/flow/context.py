"""All that a block may use of the world around it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from foreshock.clock import Clock
from foreshock.flow.timers import Timer, Timers
from foreshock_codegen.errors import ForeshockError

T = TypeVar("T")


@dataclass(frozen=True)
class Context:
    name: str
    clock: Clock
    folder: Path
    _resources: Sequence[object]
    _timers: Timers

    def path(self, path: str | Path) -> Path:
        """Resolve a path from the block's parameters against the flow's folder."""
        return self.folder / Path(path).expanduser()

    def resource(self, kind: type[T]) -> T:
        """The first of the owner's shared resources that is a `kind`."""
        for resource in self._resources:
            if isinstance(resource, kind):
                return resource
        raise ForeshockError(
            f"block {self.name!r} needs a resource of type {kind.__name__}, "
            "and this flow was started without one"
        )

    def call_at(self, time: float, callback: Callable[[], object]) -> Timer:
        return self._timers.add(Timer(self.name, callback, time))

    def call_later(self, seconds: float, callback: Callable[[], object]) -> Timer:
        return self.call_at(self.clock.now() + seconds, callback)

    def call_every(self, seconds: float, callback: Callable[[], object]) -> Timer:
        """At most once a step: beats that the clock jumped over are skipped."""
        if not seconds > 0:
            raise ValueError(f"a timer's period must be positive, not {seconds}")
        return self._timers.add(Timer(self.name, callback, self.clock.now() + seconds, seconds))
