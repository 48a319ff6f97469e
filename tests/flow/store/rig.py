"""A flow on a store that a test can pump, and abandon as a crash would."""

import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from foreshock.clock import WallClock
from foreshock.flow import Block, Engine, Output
from foreshock.flow.store.settings import Faults
from foreshock.flow.store.store import Store
from tests.flow.parts import graph_of


@dataclass
class Place:
    index: int = 0


class Values(Block):
    """A source that can be read again: the test's list, from a stored position."""

    state: Place
    out = Output(object)

    def poll(self):
        values = self.context.resource(list)[self.state.index :][: self.context.room]
        self.state.index += len(values)
        self.out.emit_many(values)


@dataclass
class Rig:
    engine: Engine
    store: Store

    def until(self, done):
        deadline = time.monotonic() + 60
        while not done():
            assert time.monotonic() < deadline
            self.store.after_step(self.engine, self.engine.step())
            self.engine.wait(min(0.01, self.store.patience()))

    def finish(self):
        while self.engine.step():
            pass
        self.store.finish(self.engine)


@contextmanager
def running(folder, wire, values=(), faults=None, kinds=None, **params):
    """Leaving takes no checkpoint."""
    graph = graph_of(wire, kinds={"values": Values, **(kinds or {})}, **params)
    with Store(folder / "store", Faults(**faults or {})) as store:
        resources = [store, values if isinstance(values, list) else list(values)]
        with Engine(
            graph,
            WallClock(),
            folder=folder,
            resources=resources,
            hooks=store,
            restore=store.restore(),
        ) as engine:
            yield Rig(engine, store)


@dataclass
class Site:
    url: str = ""
    status: object = lambda body: 200
    seen: list = field(default_factory=list)  # Idempotency key, body and status of each request.

    @property
    def accepted(self):
        return [body for _, body, status in self.seen if status == 200]


@contextmanager
def serve_site():
    site = Site()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status = site.status(body)
            site.seen.append((self.headers["Idempotency-Key"], body, status))
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield site
        server.shutdown()
