"""The lines of a text file, one at a time or in blocks, counted."""

import io
import os
from collections.abc import Sequence

from foreshock_codegen.errors import InputError
from foreshock_codegen.files.text import BYTE_ORDER_MARK, FilePath

MAX_LINE_CHARACTERS = 1_000_000

_DOS_END_OF_FILE = "\x1a"


class Lines:
    def __init__(self, stream: io.TextIOWrapper, path: FilePath) -> None:
        self.path = path
        self.taken = 0
        self._stream = stream
        self._returned: list[str] = []  # The next line comes last.

    def __iter__(self) -> "Lines":
        return self

    def __next__(self) -> str:
        line = self._returned.pop() if self._returned else self._read_line()
        self.taken += 1
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(
                f"is longer than the limit of {MAX_LINE_CHARACTERS:,} characters",
                file=self.path,
                place=f"line {self.taken}",
                remedy="Check that this is a CSV file, with one row a line.",
            )
        # Files joined end to end have a mark at the start of each part.
        return line.lstrip(BYTE_ORDER_MARK).rstrip(_DOS_END_OF_FILE)

    def take_block(self, characters: int) -> list[str]:
        """Whole lines of about this many characters in all, unchecked; none at the end."""
        text = self._stream.read(characters) + self._stream.readline(MAX_LINE_CHARACTERS + 1)
        block = self._returned[::-1] + io.StringIO(text).readlines()
        self._returned = []
        self.taken += len(block)
        return block

    def put_back(self, lines: Sequence[str]) -> None:
        self._returned += reversed(lines)
        self.taken -= len(lines)

    def share_read(self) -> float | None:
        """How much of the file has been read, unless it is a pipe."""
        file = self._stream.fileno()
        size = os.fstat(file).st_size
        return os.lseek(file, 0, os.SEEK_CUR) / size if size and self._stream.seekable() else None

    def _read_line(self) -> str:
        if line := self._stream.readline(MAX_LINE_CHARACTERS + 1):
            return line
        raise StopIteration
