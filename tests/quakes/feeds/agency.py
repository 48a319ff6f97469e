"""A local web server, and an FDSN event service to put on it."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

from obspy import UTCDateTime


@contextmanager
def serving(answer):
    """`answer(path, query, headers)` gives a status, a body and perhaps headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            status, body, *more = answer(url.path, dict(parse_qsl(url.query)), self.headers)
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | dict(*more)).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def feature(name, time, mag=6.0, **properties):
    properties = {"time": time * 1000, "mag": mag, "ids": f",{name},", **properties}
    return {"id": name, "properties": properties, "geometry": {"coordinates": [37, 38, 10]}}


def collection(features):
    return json.dumps({"features": features}).encode()


class Agency:
    def __init__(self, features=(), paging="yes", most=20_000, refusal=400):
        self.features, self.paging, self.most, self.refusal = list(features), paging, most, refusal
        self.deleted, self.fault, self.requests = set(), None, []

    def __call__(self, path, query, headers):
        self.requests.append(query)
        if self.fault:
            return self.fault
        if path == "/summary":
            return 200, collection([f for f in self.features if f["properties"]["mag"] >= 4.5])
        if name := query.get("eventid"):
            found = [f for f in self.features if f",{name}," in f["properties"]["ids"]]
            return (
                (200, collection(found)) if found else (409 if name in self.deleted else 204, b"")
            )
        if query["starttime"].endswith("Z") or (self.paging == "refused" and "limit" in query):
            return 400, b"Bad request"
        found = self._select(query)
        if len(found) > self.most:
            return self.refusal, b"Too many"
        return (200, collection(found)) if found else (204, b"")

    def _select(self, query):
        start, end = (UTCDateTime(query[key]).timestamp * 1000 for key in ("starttime", "endtime"))
        found = [
            each
            for each in sorted(self.features, key=lambda each: each["properties"]["time"])
            if start <= each["properties"]["time"] <= end
            and each["properties"]["mag"] >= float(query["minmagnitude"])
        ]
        offset = 0 if self.paging == "no offset" else int(query.get("offset", 1)) - 1
        return found[offset:][: int(query.get("limit", len(found)))]
