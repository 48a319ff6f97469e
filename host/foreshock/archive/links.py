"""The hrefs of STAC documents. A location is a URL or an absolute path."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from foreshock.archive.remote import is_url


def links_of(document: dict[str, Any]) -> list[dict[str, Any]]:
    links = document.get("links")
    links = links if isinstance(links, list) else []
    return [link for link in links if isinstance(link, dict) and isinstance(link.get("href"), str)]


def resolved(base: str, href: str) -> str:
    """Raises ValueError for a malformed URL."""
    if is_url(base):
        return urljoin(base, href)
    url = urlsplit(href)
    if url.netloc or url.scheme not in ("", "file"):
        return href
    folder = Path(base).parent
    literal, decoded = (os.path.normpath(folder / p) for p in (href, unquote(url.path)))
    # Writers differ on whether a file's name is escaped.
    return literal if literal == decoded or Path(literal).exists() else decoded


def with_absolute_hrefs(feature: dict[str, Any], base: str) -> dict[str, Any]:
    def absolute(holder: Any) -> Any:
        if isinstance(holder, dict) and isinstance(holder.get("href"), str):
            return holder | {"href": resolved(base, holder["href"])}
        return holder

    assets = feature.get("assets")
    assets = assets if isinstance(assets, dict) else {}
    return feature | {
        "assets": {name: absolute(asset) for name, asset in assets.items()},
        "links": [absolute(link) for link in links_of(feature)],
    }


def own_url(feature: dict[str, Any]) -> str | None:
    urls = (link["href"] for link in links_of(feature) if link.get("rel") == "self")
    return next(filter(is_url, urls), None)
