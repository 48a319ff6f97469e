"""Files that are written for other programs to open."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from foreshock_codegen.errors import InputError

# A spreadsheet set to another separator starts cells in the middle of ours, quoted or not.
_FORMULA_START = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])')
_CELL_ENDS = frozenset(',;\t"\r\n')


def inert(text: str) -> str:
    """Text that no spreadsheet takes for a formula: it gets an apostrophe in front if need be."""
    return _FORMULA_START.sub("'", text)


def csv_cell(text: str) -> str:
    """Inert, and quoted if it holds anything that some locale's separator could be."""
    text = inert(text)
    return text if _CELL_ENDS.isdisjoint(text) else '"' + text.replace('"', '""') + '"'


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write to, which becomes `path` only if the block ends well."""
    if path.is_dir():
        raise InputError("is a folder", file=path, remedy="Name a file to write.")
    if not path.parent.is_dir():
        raise InputError("its folder does not exist", file=path, remedy="Create the folder first.")
    if path.exists() and not path.is_file():  # A pipe or a device must stay what it is.
        yield path
        return
    path = path.resolve()
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
