"""Assets from their fastest tier. These requests are the demand signal."""

import logging
import re
import sqlite3
from collections.abc import Iterator
from http import HTTPStatus

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from foreshock.archive.demand import Demand
from foreshock.archive.index import Index
from foreshock.archive.items import Key
from foreshock.archive.serving.ranges import Visits, requested_range
from foreshock.archive.serving.urls import collection_named, name_in
from foreshock.archive.staging.errors import NoSuchAssetError, RefusedError, StagingError
from foreshock.archive.staging.reading import OpenAsset
from foreshock.archive.staging.stager import Stager
from foreshock.clock import Clock

log = logging.getLogger(__name__)

_CHUNK = 1 << 20
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+(;[ -~]*[!-~])?", re.ASCII)


class Assets:
    def __init__(self, index: Index, stager: Stager, demand: Demand, clock: Clock) -> None:
        self._index, self._stager, self._demand, self._clock = index, stager, demand, clock
        self._visits = Visits()

    def add_to(self, routes: APIRouter) -> None:
        path = "/assets/{collection}/{item}/{name}"
        routes.get(path)(self.asset)
        routes.head(path, include_in_schema=False)(self.asset)

    def asset(self, request: Request, collection: str, item: str, name: str) -> Response:
        key = collection_named(name_in(collection)), name_in(item)
        opened = self._open(key, name_in(name))
        status, span, headers = _answer(request, opened)
        if request.method == "HEAD" or not span:
            opened.close()
            return Response(status_code=status, headers=headers)
        self._count(request, key)
        return _Stream(opened, span, status, headers)

    def _open(self, key: Key, name: str) -> OpenAsset:
        """The reasons name the server's own folders, so only its log gets them."""
        try:
            return self._stager.open_asset(key, name)
        except NoSuchAssetError:
            raise HTTPException(HTTPStatus.NOT_FOUND, "There is no such asset.") from None
        except RefusedError as error:
            log.warning("Not served: %s", error)
            raise HTTPException(HTTPStatus.FORBIDDEN, "Its origin is not allowed.") from None
        except StagingError as error:
            log.warning("Not served: %s", error)
            raise HTTPException(HTTPStatus.BAD_GATEWAY, "Its storage failed.") from None

    def _count(self, request: Request, key: Key) -> None:
        now, client = self._clock.now(), request.client and request.client.host
        begins = self._visits.begins((client, request.headers.get("user-agent"), key), now)
        if (begins or "range" not in request.headers) and (entry := self._index.get(key)):
            try:
                self._demand.record(key, now, entry.item.footprint)
            except sqlite3.Error as error:  # A full disk must not stop the serving.
                log.warning("A request was not counted: %s", error)


def _answer(request: Request, opened: OpenAsset) -> tuple[int, range, dict[str, str]]:
    """The status, the bytes to send and the headers."""
    etag, size, asked = f'"{opened.etag}"', opened.size, request.headers
    media_type = _MEDIA_TYPE.fullmatch(opened.media_type or "")
    headers = {
        "accept-ranges": "bytes",
        "etag": etag,
        "content-type": media_type[0] if media_type else "application/octet-stream",
        "foreshock-tier": opened.tier,
        # A catalogue's HTML or SVG must not run as one of our pages.
        "content-security-policy": "sandbox",
        "x-content-type-options": "nosniff",
    }
    if etag in asked.get("if-none-match", "") or asked.get("if-none-match") == "*":
        return HTTPStatus.NOT_MODIFIED, range(0), headers
    is_current = asked.get("if-range", etag) == etag
    span = requested_range(asked.get("range") if is_current else None, size)
    if span is None:
        return HTTPStatus.OK, range(size), headers | {"content-length": str(size)}
    headers["content-length"] = str(len(span))
    headers["content-range"] = f"bytes {span[0]}-{span[-1]}/{size}" if span else f"bytes */{size}"
    status = HTTPStatus.PARTIAL_CONTENT if span else HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
    return status, span, headers


class _Stream(StreamingResponse):
    """Closes the asset however the response ends."""

    def __init__(
        self, opened: OpenAsset, span: range, status: int, headers: dict[str, str]
    ) -> None:
        super().__init__(_chunks(opened, span), status, headers)
        self._opened = opened

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._opened:
            try:
                await super().__call__(scope, receive, send)
            except StagingError as error:  # The client sees a body shorter than its length.
                log.warning("An asset was cut short: %s", error)


def _chunks(opened: OpenAsset, span: range) -> Iterator[bytes]:
    opened.file.seek(span.start)
    for start in span[::_CHUNK]:
        yield opened.file.read(min(_CHUNK, span.stop - start))
