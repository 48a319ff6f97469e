"""Quicklooks as a dataflow block. It needs the resource `Quicklooks`."""

from concurrent.futures import Future

from pydantic import Field

from foreshock.archive.quicklooks.shelf import Look
from foreshock.archive.quicklooks.studio import Quicklooks
from foreshock.archive.ranking import Ranking
from foreshock.archive.staging.stager import Staged
from foreshock.flow import Block, Output, Packet, receives
from foreshock_codegen.files import Settings


class QuicklookParams(Settings):
    every_s: float = Field(default=10.0, gt=0)


class MakeQuicklooks(Block):
    """Draws the staged scenes of the latest ranking, at most every `every_s`.

    It keeps no state: the pictures are on disk, and rankings keep coming.
    """

    params: QuicklookParams
    looks = Output(Look)

    def open(self) -> None:
        self._quicklooks = self.context.resource(Quicklooks)
        self._ranking: Ranking | None = None
        self._job: Future[list[Look]] | None = None
        self._stale = False
        self.context.call_every(self.params.every_s, self._advance)

    @receives(Ranking)
    def rankings(self, packet: Packet[Ranking]) -> None:
        self._ranking, self._stale = packet.value, True

    @receives(Staged)
    def staged(self, packet: Packet[Staged]) -> None:
        self._stale = True

    def flush(self) -> None:
        self._collect()
        self._advance()
        self._collect()

    def _advance(self) -> None:
        if self._job and not self._job.done():
            return
        self._collect()
        if self._stale and self._ranking:
            self._stale, self._job = False, self._quicklooks.prepare(self._ranking)

    def _collect(self) -> None:
        job, self._job = self._job, None
        if job:
            self.looks.emit_many(job.result())
