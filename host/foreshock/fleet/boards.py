"""The boards that Foreshock ships: one folder each, described by its board.toml."""

import difflib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt

from foreshock.fleet.sources import data_folder
from foreshock_codegen.errors import InputError
from foreshock_codegen.files import Settings, read_toml, validate

_DESCRIPTION = "board.toml"


class Compiler(Settings):
    """The processor, as zig names it."""

    target: str
    cpu: str


class RenodeNames(Settings):
    """Peripherals of the board's platform.repl."""

    uart: str
    sensor: str
    analog: str
    warning: str
    alert: str


class _Description(Settings):
    version: Literal[1]
    name: str
    chip: str
    flash_bytes: PositiveInt
    ram_bytes: PositiveInt
    waveform_bytes: int = Field(ge=256, le=16_384)
    compiler: Compiler
    renode: RenodeNames


@dataclass(frozen=True)
class Board:
    id: str
    folder: Path
    name: str
    chip: str
    flash_bytes: int
    ram_bytes: int
    waveform_bytes: int
    compiler: Compiler
    renode: RenodeNames

    @property
    def platform(self) -> Path:
        return self.folder / "platform.repl"


def board_ids() -> list[str]:
    return sorted(path.parent.name for path in data_folder("boards").glob(f"*/{_DESCRIPTION}"))


def load_board(board_id: str) -> Board:
    known = board_ids()
    if board_id not in known:
        close = difflib.get_close_matches(board_id.lower(), known, n=1)
        hint = f"Did you mean {close[0]!r}? " if close else ""
        raise InputError(
            f"there is no board {board_id!r}", remedy=f"{hint}The boards are: {', '.join(known)}."
        )
    file = data_folder("boards") / board_id / _DESCRIPTION
    described = dict(validate(read_toml(file), _Description, file=file))
    del described["version"]
    return Board(id=board_id, folder=file.parent, **described)
