"""What is remembered of edits. It is stored as JSON, with flows and batches as scripts."""

from typing import Literal

from pydantic import BaseModel

KEPT = 200  # Entries. One whose revert is still to come stays beyond that.


class Entry(BaseModel):
    number: int
    time: float
    origin: str
    commands: str
    reverse: str | None  # None once it has been taken back, or if it takes another back.
    revert_at: float | None = None


class History(BaseModel):
    version: Literal[1] = 1
    filed: str  # The flow as its file last gave it.
    running: str  # The same, after every edit.
    entries: list[Entry] = []

    def record(self, time: float, origin: str, commands: str, reverse: str | None) -> Entry:
        number = self.entries[-1].number + 1 if self.entries else 1
        entry = Entry(number=number, time=time, origin=origin, commands=commands, reverse=reverse)
        self.entries = [
            old for old in self.entries if old.number > number - KEPT or old.revert_at is not None
        ]
        self.entries.append(entry)
        return entry
