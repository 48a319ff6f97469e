"""A `foreshock gateway run` in a process of its own, and what stands round it."""

import json
import re
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import FORESHOCK


def until(condition, what="", seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"still waiting for {what or condition}"
        time.sleep(0.05)
    return found


@contextmanager
def gateway(folder):
    """Yields the process, with the server's address as `url`."""
    log = folder / "gateway.log"
    command = [*FORESHOCK, "gateway", "run", "--port", "0"]
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as process,
    ):

        def address():
            assert process.poll() is None, log.read_text()
            return re.search(r"Serving +(\S+)/stac", log.read_text())

        try:
            process.url = until(address)[1]
            yield process
        finally:
            process.kill()
    assert "Traceback" not in log.read_text()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(200, json.dumps(self.server.feed).encode())

    def do_POST(self):
        notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.is_down:
            self.server.refused += 1
        else:
            self.server.posts[self.headers["Idempotency-Key"]] = notice
        self._answer(503 if self.server.is_down else 200, b"")

    def _answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Outside(ThreadingHTTPServer):
    """An agency's feed and a webhook in one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.feed = {"type": "FeatureCollection", "features": []}
        self.posts, self.is_down, self.refused = {}, False, 0
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        super().__exit__(*exception)

    def notices(self, subject):
        return [notice for notice in list(self.posts.values()) if notice["subject"] == subject]
