"""Whatever a user names as a catalogue, as an index."""

import os
from pathlib import Path

from foreshock.archive.index import Index

_SQLITE = b"SQLite format 3\0"


def read_catalogue(source: str | os.PathLike[str]) -> Index:
    """An index file is opened; any other source goes into a temporary index."""
    if is_index(source):
        return Index(source)
    index = Index()
    index.add(source)
    return index


def is_index(source: str | os.PathLike[str]) -> bool:
    if not Path(source).is_file():
        return False
    with Path(source).open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE
