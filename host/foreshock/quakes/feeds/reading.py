"""A feed's format, recognised by its content."""

import codecs
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from foreshock.quakes.feeds.geojson import read_geojson
from foreshock.quakes.feeds.quakeml import read_quakeml
from foreshock.quakes.feeds.records import Batch
from foreshock.quakes.feeds.tables import read_rows
from foreshock_codegen.errors import InputError
from foreshock_codegen.files.text import (
    BYTE_ORDER_MARK,
    MAX_TEXT_CHARACTERS,
    FilePath,
    as_windows_1252,
    open_text,
    sniff_encoding,
)

if TYPE_CHECKING:
    from foreshock.quakes.feeds.pages import PageTemplate

_FORMATS = "Give GeoJSON, QuakeML, FDSN text, or CSV with the columns time, latitude and longitude."
_QUAKEML = re.compile(r"<(?:\w+:)?quakeml[\s>/]")
_CHARSET = re.compile(rb"""(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_HEAD = 4096


def read_feed(
    feed: bytes | Path, *, template: "PageTemplate | None" = None, content_type: str = ""
) -> Batch:
    """A bad record is skipped. Only what is no feed at all raises `InputError`.

    An empty feed has no events: that is how an FDSN service says so.
    """
    file, text = (
        (feed, _read(feed)) if isinstance(feed, Path) else (None, _decode(feed, content_type))
    )
    text = as_windows_1252(text).lstrip(BYTE_ORDER_MARK)
    head = text.lstrip()[:_HEAD]
    if template:
        return template.read(text, file)
    if not head:
        return Batch()
    if head.startswith(("{", "[")):
        return read_geojson(text, file)
    if head.startswith("<"):
        if _QUAKEML.search(head):
            return read_quakeml(text, file)
        raise InputError("is a web page, or XML other than QuakeML", file=file, remedy=_FORMATS)
    if (batch := read_rows(text, file)) is None:
        raise InputError("is not a feed of earthquakes", file=file, remedy=_FORMATS)
    return batch


def _read(file: FilePath) -> str:
    with open_text(file) as stream:
        text = stream.read(MAX_TEXT_CHARACTERS)
        if stream.read(1):
            problem = f"is larger than the limit of {MAX_TEXT_CHARACTERS:,} characters"
            raise InputError(problem, file=file, remedy="Split it.")
    return text


def _decode(data: bytes, content_type: str) -> str:
    encoding = sniff_encoding(data[:512], "")
    declared = _CHARSET.search(content_type.encode() + b" " + data[:_HEAD])
    if encoding == "utf-8" and declared and not data.startswith(codecs.BOM_UTF8):
        encoding = declared[1].decode()
    text = None
    with suppress(LookupError, ValueError):
        text = data.decode(encoding)
    return re.sub(r"\r\n?", "\n", text or data.decode("utf-8", "surrogateescape"))
