"""Staging as a dataflow block. It needs the resource `Stager`."""

from collections import deque

from foreshock.archive.ranking import Ranking
from foreshock.archive.staging.stager import Staged, Stager
from foreshock.archive.staging.variety import priorities
from foreshock.flow import Block, Output, Packet, receives


class Stage(Block):
    """Hands each ranking to the stager's thread, and reports items as they come and go."""

    staged = Output(Staged)

    def open(self) -> None:
        self._changes: deque[Staged] = deque()
        self._stager = self.context.resource(Stager)
        self._stager.on_change = self._note

    @receives(Ranking)
    def rankings(self, packet: Packet[Ranking]) -> None:
        self._stager.want(priorities(packet.value.items))

    def poll(self) -> None:
        self._emit(min(len(self._changes), self.context.room))

    def flush(self) -> None:
        self._stager.wait_idle()
        self._emit(len(self._changes))

    def _note(self, change: Staged) -> None:
        self._changes.append(change)
        self.context.wake()

    def _emit(self, count: int) -> None:
        for _ in range(count):
            self.staged.emit(self._changes.popleft())
