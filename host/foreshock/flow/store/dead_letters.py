"""Poison packets, kept with their errors until someone replays or discards them."""

import json
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from foreshock.flow.hooks import DeadLetter
from foreshock.flow.store.codec import CodecError, encode
from foreshock.flow.store.database import Database

_CHOSEN = "(?1 IS NULL OR id IN (SELECT value FROM json_each(?1))) AND (?2 IS NULL OR block = ?2)"
_ERROR_CHARACTERS = 2000
_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 120
_brief.maxdict = 12


@dataclass(frozen=True)
class StoredLetter:
    id: int
    time: float
    block: str
    pin: str | None  # None: it came by no input, so there is nowhere to replay it.
    error: str
    preview: str
    packet: bytes | None  # Encoded. None if its type cannot be stored.
    replay: bool  # It waits for the runner to take it.


class DeadLetters:
    """Works beside a running flow too. With no `ids` and no `block`, a method takes them all."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, ids: Sequence[int] = (), block: str | None = None) -> list[StoredLetter]:
        return self._select(f"{_CHOSEN} ORDER BY id", _as_json(ids), block)

    def replay(self, ids: Sequence[int] = (), block: str | None = None) -> int:
        """Mark letters for the runner, which takes them within a second, or when it next starts."""
        replayable = "pin IS NOT NULL AND packet IS NOT NULL"
        return self._change(
            f"UPDATE dead_letters SET replay = 1 WHERE {replayable} AND", ids, block
        )

    def discard(self, ids: Sequence[int] = (), block: str | None = None) -> int:
        return self._change("DELETE FROM dead_letters WHERE", ids, block)

    def marked(self, limit: int) -> list[StoredLetter]:
        return self._select("replay ORDER BY id LIMIT ?", limit)

    def write(self, rows: list[tuple[Any, ...]], replayed: dict[int, bool], keep: int) -> int:
        """Part of a checkpoint. `replayed` says by id if it went in. Returns how many were cut."""
        execute = self._database.execute
        for number, taken in replayed.items():
            change = "DELETE FROM dead_letters" if taken else "UPDATE dead_letters SET replay = 0"
            execute(f"{change} WHERE id = ?", number)
        for row in rows:
            execute("INSERT INTO dead_letters VALUES (NULL, ?, ?, ?, ?, ?, ?, 0)", *row)
        too_old = "id <= (SELECT max(id) FROM dead_letters) - ?"
        return execute(f"DELETE FROM dead_letters WHERE {too_old}", keep).rowcount if rows else 0

    def _select(self, condition: str, *arguments: Any) -> list[StoredLetter]:
        rows = self._database.execute(f"SELECT * FROM dead_letters WHERE {condition}", *arguments)
        return [StoredLetter(*row) for row in rows]

    def _change(self, statement: str, ids: Sequence[int], block: str | None) -> int:
        with self._database.transaction():
            return self._database.execute(f"{statement} {_CHOSEN}", _as_json(ids), block).rowcount


def row_of(letter: DeadLetter, pin: str | None, time: float) -> tuple[Any, ...]:
    try:
        packet = encode(letter.packet)
    except CodecError:
        packet = None
    error, preview = letter.error[:_ERROR_CHARACTERS], _brief.repr(letter.packet.value)
    return (time, letter.block, pin, _storable(error), _storable(preview), packet)


def _storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _as_json(ids: Sequence[int]) -> str | None:
    return json.dumps(list(ids)) if ids else None
