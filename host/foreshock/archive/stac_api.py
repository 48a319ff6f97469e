"""Item search on a STAC API. pystac-client does the paging; our fetcher makes the requests."""

import json
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urljoin

from pystac_client import ItemSearch
from pystac_client.stac_api_io import StacApiIO

from foreshock.archive.links import links_of
from foreshock.archive.remote import Fetcher, Scope
from foreshock.clock import iso_time
from foreshock_codegen.errors import InputError

_PAGE_ITEMS = 100


class _Requests(StacApiIO):
    def __init__(self, fetcher: Fetcher) -> None:
        super().__init__()
        self._fetcher = fetcher
        self._asked: set[int] = set()

    def request(
        self,
        href: str,
        method: str | None = None,
        headers: dict[str, str] | None = None,
        parameters: dict[str, Any] | None = None,
    ) -> str:
        asked = hash(json.dumps([href, headers, parameters]))
        if asked in self._asked:
            raise InputError("its pages go round in a circle", file=href)
        self._asked.add(asked)
        given = {"json" if method == "POST" else "params": parameters or None}
        url, page = self._fetcher.fetch(href, method or "GET", headers=headers, **given)
        if not isinstance(page, dict) or not isinstance(page.get("features"), list):
            raise InputError("did not answer with a page of STAC Items", file=href)
        links = [
            link | {"href": urljoin(url, link["href"])}
            for link in links_of(page)
            if link.get("rel") == "next"
        ]
        return json.dumps({"features": page["features"], "links": links})

    def read_text(self, source: Any, *args: Any, **kwargs: Any) -> str:
        if isinstance(source, str):  # pystac-client would open whatever is not a URL as a file
            return self.request(source, *args, **kwargs)
        return super().read_text(source, *args, **kwargs)


def pages(fetcher: Fetcher, url: str, method: str, scope: Scope) -> Iterator[dict[str, Any]]:
    ends = [".." if time is None else iso_time(time) for time in (scope.since, scope.until)]
    for box in _boxes(scope.bbox):
        yield from ItemSearch(
            url,
            method=method,
            stac_io=_Requests(fetcher),
            limit=_PAGE_ITEMS,
            bbox=box,
            datetime=None if ends == ["..", ".."] else "/".join(ends),
            collections=list(scope.collections) or None,
        ).pages_as_dicts()


def _boxes(bbox: Sequence[float] | None) -> Sequence[list[float] | None]:
    """Some servers get a box across the antimeridian wrong, so it goes as two."""
    if bbox is None:
        return [None]
    west, south, east, north = bbox
    if west <= east:
        return [list(bbox)]
    return [[west, south, 180, north], [-180, south, east, north]]
