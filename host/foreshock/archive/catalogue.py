"""STAC on disk: an Item, an ItemCollection, a list of either, or a static catalogue."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from foreshock.archive.items import Item, parse_item
from foreshock_codegen.errors import InputError
from foreshock_codegen.files import read_json

log = logging.getLogger(__name__)

_ROOT_NAMES = ("catalog.json", "collection.json")
_REMEDY = "Give a STAC Item, an ItemCollection, a list of them, or a static catalogue's root."


class Catalogue:
    """Items, with a spatial index. Of those that share a collection and an id, the last is kept."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.items = tuple({(item.collection, item.id): item for item in items}.values())
        self._index = shapely.STRtree(np.array([item.footprint for item in self.items], object))

    def __len__(self) -> int:
        return len(self.items)

    def touching(self, area: BaseGeometry) -> NDArray[np.int64]:
        """Positions in `items` of those whose footprint meets `area`."""
        return np.sort(self._index.query(area, predicate="intersects"))


def read_catalogue(path: str | PathLike[str]) -> Catalogue:
    """A bad item or a link that leaves the disk is skipped with a warning."""
    root = _root_file(Path(path))
    items, skipped = [], 0
    for file, document in _documents(root):
        for number, feature in enumerate(_features(document), 1):
            try:
                items.append(parse_item(feature, fallback_id=f"{file.stem}-{number}"))
            except (ValueError, OverflowError) as error:
                log.warning("%s: item %d is skipped: %s", file, number, error)
                skipped += 1
    if skipped and not items:
        raise InputError("holds no usable STAC Item", file=root, remedy=_REMEDY)
    return Catalogue(items)


def _root_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    for name in _ROOT_NAMES:
        if (path / name).is_file():
            return path / name
    raise InputError(f"holds no {' or '.join(_ROOT_NAMES)}", file=path, remedy=_REMEDY)


def _documents(root: Path) -> Iterator[tuple[Path, Any]]:
    """The root and all that it links to, each once however the links loop."""
    waiting, seen = deque([root]), {root.resolve()}
    while waiting:
        file = waiting.popleft()
        try:
            document = read_json(file)
        except InputError as error:
            if file is root:
                raise
            log.warning("a linked file is skipped: %s", error)
            continue
        if not _is_catalogue(document):
            yield file, document
            continue
        for linked in _linked_files(file, document["links"]):
            if linked not in seen:
                seen.add(linked)
                waiting.append(linked)


def _is_catalogue(document: Any) -> bool:
    if not isinstance(document, dict) or not isinstance(document.get("links"), list):
        return False
    return not {"features", "geometry", "bbox"} & document.keys()


def _linked_files(file: Path, links: list[Any]) -> Iterator[Path]:
    for link in links:
        if isinstance(link, dict) and link.get("rel") in ("child", "item"):
            target = _local_file(file.parent, str(link.get("href")))
            if target is None:
                log.warning("%s: link %r is skipped: no such file on disk", file, link.get("href"))
            else:
                yield target


def _local_file(folder: Path, href: str) -> Path | None:
    try:
        url = urlsplit(href)
        if url.netloc or url.scheme not in ("", "file"):
            return None
        paths = (folder / href, folder / unquote(url.path))
        return next((path.resolve() for path in paths if path.is_file()), None)
    except (OSError, ValueError):
        return None


def _features(document: Any) -> Iterator[Any]:
    if isinstance(document, list):
        for each in document:
            yield from _features(each)
    elif isinstance(document, dict) and isinstance(document.get("features"), list):
        yield from document["features"]
    elif isinstance(document, dict) and "response" in document:  # a page saved with its request
        yield from _features(document["response"])
    else:
        yield document
