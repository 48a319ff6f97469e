"""The lines of a file that may grow or be replaced, from a position that can be stored."""

import codecs
import os
import stat
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

from foreshock.flow.blocks.payload import SNIFFED_BYTES, decode
from foreshock.flow.packet import packet_type
from foreshock_codegen.errors import InputError
from foreshock_codegen.files.text import BYTE_ORDER_MARK, sniff_encoding

_CHUNK_BYTES = 1 << 18
_HEAD_BYTES = 1024
_LONGEST_MARK = 4


@packet_type("file_position")
@dataclass
class Position:
    inode: int = 0
    head: bytes = b""  # The file's first bytes, by which it is known again.
    encoding: str = ""
    offset: int = 0  # Bytes before the chunk in hand, which is read again after a restart.
    taken: int = 0  # Lines from `offset` on that have been handed out.
    line: int = 0  # Lines before `offset`.
    in_long_line: bool = False


@dataclass(frozen=True)
class BadLine:
    data: bytes
    error: InputError


def open_regular(path: Path) -> FileIO:
    """Opening or reading a pipe or a device could wait for ever."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise InputError("is not an ordinary file", file=path, remedy="Name a file on a disk.")
    return FileIO(path)


class LineReader:
    """Reads one file, and keeps `position` up to date. Owns `file`."""

    def __init__(self, file: FileIO, position: Position, max_line_bytes: int) -> None:
        self.file = file
        self.position = position
        self.at_end = False
        self._limit = max_line_bytes
        self._runs: list[list[str] | BadLine] = []  # The chunk in hand; the next run comes last.
        self._cursor = 0  # Within the next run.
        self._chunk_bytes = self._chunk_lines = 0
        position.inode = os.fstat(file.fileno()).st_ino

    def is_same_text(self) -> bool:
        """False once the file has been emptied or written over."""
        head = self.position.head
        size = os.fstat(self.file.fileno()).st_size
        return size >= self.position.offset and self._read(0, len(head)) == head

    @property
    def has_chunk(self) -> bool:
        return bool(self._runs)

    def take(self, count: int, *, growing: bool) -> list[str] | BadLine:
        """At most `count` lines. A growing file's last line waits for its line end."""
        if not self._runs:
            self._load(growing)
            behind, self.position.taken = self.position.taken, 0
            while behind and self._runs:
                run = self._advance(behind)
                behind -= len(run) if isinstance(run, list) else 1
            self.position.taken += behind
        return self._advance(count) if self._runs else []

    def _advance(self, count: int) -> list[str] | BadLine:
        position, run = self.position, self._runs[-1]
        if isinstance(run, list):
            part = run[self._cursor : self._cursor + count]
            self._cursor += len(part)
            position.taken += len(part)
            if self._cursor < len(run):
                return part
            run = part
        else:
            position.taken += 1
        self._runs.pop()
        self._cursor = 0
        if not self._runs:
            position.offset += self._chunk_bytes
            position.line += self._chunk_lines
            position.taken = 0
        return run

    def _load(self, growing: bool) -> None:
        position = self.position
        self.at_end = not self._identify(growing)
        if self.at_end:
            return
        size = min(_CHUNK_BYTES, self._limit) + 2 * _LONGEST_MARK
        data = self._read(position.offset, size)
        if len(data) == size and not _whole_lines(data, position.encoding):
            size = self._limit + 2 * _LONGEST_MARK
            data = self._read(position.offset, size)
        is_last = len(data) < size
        end = len(data) if is_last and not growing else _whole_lines(data, position.encoding)
        if end:
            self._hold(data[:end])
        elif is_last:
            self.at_end = True
        else:
            self._pass_over(data)

    def _identify(self, growing: bool) -> bool:
        """Whether enough of the file is there to tell its encoding."""
        position = self.position
        if len(position.head) < _HEAD_BYTES:
            position.head = self._read(0, _HEAD_BYTES)
        if not position.encoding:
            head = position.head
            if growing and len(head) < _LONGEST_MARK and not head.endswith(b"\n"):
                return False
            position.encoding = sniff_encoding(head[:SNIFFED_BYTES], str(self.file.name))
        if position.encoding in ("utf-16", "utf-32"):
            position.encoding += "-le" if position.head.startswith(codecs.BOM_LE) else "-be"
        return True

    def _hold(self, data: bytes) -> None:
        position = self.position
        try:
            lines = _split(data.decode(position.encoding))
            runs: list[list[str] | BadLine] = [lines]
            count = len(lines)
        except UnicodeDecodeError:
            runs = self._line_by_line(data)
            count = len(runs)
        if position.in_long_line:
            position.in_long_line = False
            position.taken += 1  # The first line is only the tail of the long one.
        self._runs, self._chunk_bytes, self._chunk_lines = runs[::-1], len(data), count

    def _line_by_line(self, data: bytes) -> list[list[str] | BadLine]:
        encoding = self.position.encoding
        if len("\n".encode(encoding)) > 1:
            return [
                self._bad(line.encode(), index, f"is damaged {encoding.upper()}", "Save it again.")
                if "\ufffd" in line
                else [line]
                for index, line in enumerate(_split(data.decode(encoding, "replace")))
            ]
        runs: list[list[str] | BadLine] = []
        for index, line in enumerate(data.splitlines()):
            try:
                runs.append([decode(line, encoding).lstrip(BYTE_ORDER_MARK)])
            except InputError as error:
                runs.append(self._bad(line, index, error.problem, "Set `encoding`."))
        return runs

    def _pass_over(self, data: bytes) -> None:
        """Report a line that is too long once, and skip it a chunk at a time."""
        position = self.position
        # Whole characters, and not a last CR, whose LF may follow.
        skipped = (len(data) // _LONGEST_MARK - 1) * _LONGEST_MARK
        if position.in_long_line:
            position.offset += skipped
            return
        position.in_long_line = True
        problem = f"is longer than {self._limit:,} bytes"
        self._runs = [self._bad(data[:_HEAD_BYTES], 0, problem, "Raise `max_bytes`.")]
        self._chunk_bytes, self._chunk_lines = skipped, 0

    def _bad(self, data: bytes, index: int, problem: str, remedy: str) -> BadLine:
        place = f"line {self.position.line + index + 1}"
        error = InputError(problem, file=str(self.file.name), place=place, remedy=remedy)
        return BadLine(data, error)

    def _read(self, offset: int, size: int) -> bytes:
        self.file.seek(offset)
        return self.file.read(size)


def _whole_lines(data: bytes, encoding: str) -> int:
    """How many bytes hold whole lines. A CR at the very end may be half of a CRLF."""
    feed, back = "\n".encode(encoding), "\r".encode(encoding)
    width = len(feed)
    for mark, stop in ((feed, len(data)), (back, len(data) - width)):
        index = data.rfind(mark, 0, max(stop, 0))
        while index > 0 and index % width:  # Parts of two neighbouring characters.
            index = data.rfind(mark, 0, index + width - 1)
        if index >= 0:
            return index + width
    return 0


def _split(text: str) -> list[str]:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.removesuffix("\n").split("\n")
    # Files joined end to end have a mark at the start of each part.
    return [line.lstrip(BYTE_ORDER_MARK) for line in lines] if BYTE_ORDER_MARK in text else lines
