"""Any id as one segment of a URL's path."""

import re
from urllib.parse import quote

from fastapi import Request

NO_COLLECTION = "_none"  # what the API calls the items that belong to none

# Servers decode %2F before they route, and clients drop "..", so these get an escape of our own.
_AWKWARD = re.compile(r"[/\n]|~(?=[0-9A-F]{2})|^\.(?=\.?$)")
_ESCAPED = re.compile("~(2F|0A|7E|2E)")


def segment(name: str) -> str:
    return quote(_AWKWARD.sub(lambda found: f"~{ord(found[0]):02X}", name), safe="")


def name_in(segment: str) -> str:
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), segment)


def collection_named(name: str) -> str:
    return "" if name == NO_COLLECTION else name


def base_url(request: Request) -> str:
    """Where the router is mounted, as the client sees it."""
    return str(request.url_for("stac")).removesuffix("/stac")
