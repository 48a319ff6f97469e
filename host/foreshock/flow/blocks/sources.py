"""Sources that need nothing from outside: a timer, and text written in the flow itself."""

from dataclasses import dataclass

from pydantic import Field

from foreshock.flow.block import Block, Output
from foreshock_codegen.files import Settings


class TickerParams(Settings):
    seconds: float = Field(default=1.0, ge=0.001)
    count: int | None = Field(default=None, ge=1)
    at_start: bool = True


@dataclass
class TickerState:
    ticks: int = 0
    last_beat: float | None = None


class Ticker(Block):
    """Emits `{"tick", "time"}` on a steady beat. Beats that were missed are not made up."""

    params: TickerParams
    state: TickerState
    ticks = Output(dict)

    def open(self) -> None:
        if self.state.last_beat is None:
            now = self.context.clock.now()
            self.state.last_beat = now - self.params.seconds if self.params.at_start else now
            self._await(now if self.params.at_start else now + self.params.seconds)
        else:
            self._await(self.state.last_beat + self.params.seconds)

    def poll(self) -> None:
        state, period, now = self.state, self.params.seconds, self.context.clock.now()
        # Seconds since 1970 are only good to about a microsecond.
        late = now - self._due + 1e-6
        if late >= 0 and self.context.room and not self._spent():
            state.last_beat = round(self._due + late // period * period, 6)
            self.ticks.emit({"tick": state.ticks, "time": now})
            state.ticks += 1
            self._await(state.last_beat + period)
        if self._spent():
            self.done()

    def _spent(self) -> bool:
        return self.params.count is not None and self.state.ticks >= self.params.count

    def _await(self, due: float) -> None:
        self._due = due
        self.context.call_at(due, self.context.wake)


class TextParams(Settings):
    text: str
    whole: bool = False
    repeat: int = Field(default=1, ge=1)


@dataclass
class TextState:
    sent: int = 0


class Text(Block):
    """Emits each line of `text`, or all of it as one packet, and ends."""

    params: TextParams
    state: TextState
    text = Output(str)

    def open(self) -> None:
        text = self.params.text
        self._parts = [text] if self.params.whole else text.removesuffix("\n").split("\n")

    def poll(self) -> None:
        parts, start = self._parts, self.state.sent
        total = len(parts) * self.params.repeat
        stop = min(total, start + self.context.room)
        if stop > start:
            self.text.emit_many([parts[index % len(parts)] for index in range(start, stop)])
            self.state.sent = stop
        if stop == total:
            self.done()
