from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from foreshock.archive.staging import s3
from foreshock.archive.staging.errors import RefusedError
from foreshock.archive.staging.settings import Place
from tests.staging.shelf import SIZE, content, read, settle, tier


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        name = self.path.rpartition("/")[2]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if name == "ranged" else 0
        target = {"moved": "/open/plain", "escape": "/closed/plain", "loop": "loop"}.get(name)
        self.send_response(302 if target else 500 if name == "broken" else 206 if start else 200)
        if target:
            self.send_header("Location", target)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{SIZE - 1}/{SIZE}")
        self.send_header("Content-Length", str(SIZE - start))
        self.end_headers()
        self.wfile.write(content("a")[start : 999 if name == "short" else None])


def test_http_origins(shelf):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/open"
        good, bad = ["plain", "ranged", "moved"], ["short", "broken", "loop"]
        refused = ["escape", "../closed/plain", "%2e%2e/closed/plain"]
        for name in good + bad + refused:
            shelf.list(name, f"{url}/{name}")
        with shelf.stager(origins=[{"url": url}]) as stager:
            for name in good:
                with stager.open_asset(("", name), "data") as asset:
                    for start in (90_000, 5, 70_000):
                        asset.file.seek(start)
                        assert asset.file.read(99) == content("a")[start : start + 99]
            assert set(settle(stager, *bad, *refused, *good)) == set(good)
            assert {each.key[1] for each in stager.progress().failures} == {*bad, *refused}
            assert read(stager, "moved") == ("fast", content("a"))
            shelf.add("a")
            shelf.list("a", shelf.archive / "a", root=url)
            for name in [*refused, "a"]:
                with pytest.raises(RefusedError):
                    read(stager, name)
        server.shutdown()
    assert not [path for path in server.asked if "closed" in path]


@pytest.fixture
def endpoint(shelf):
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


def test_s3_as_origin_and_tier(shelf, endpoint):
    origin = {"url": "s3://bucket/originals", "endpoint": endpoint}
    store = s3.filesystem(Place(**origin))
    store.mkdir("bucket")
    store.pipe("bucket/originals/a", content("a"))
    shelf.list("a", "s3://bucket/originals/a")
    shelf.add("b", "c")
    tiers = tier("fast", 1), tier("cloud", 1, url="s3://bucket/staged", endpoint=endpoint)
    with shelf.stager(*tiers, origins=[origin]) as stager:
        assert settle(stager, "a", "b") == {"a": "fast", "b": "cloud"}
        assert read(stager, "b") == ("cloud", content("b"))
        with stager.open_asset(("", "b"), "data") as evicted:
            assert settle(stager, "c", "a") == {"c": "fast", "a": "cloud"}
            assert evicted.file.read() == content("b")
        assert read(stager, "a") == ("cloud", content("a"))
    assert len(store.find("bucket")) == 2


@pytest.mark.parametrize("asked", [False, True])
def test_metadata_services_are_among_the_providers_only_if_asked(shelf, endpoint, asked):
    store = s3.filesystem(Place(url="s3://bucket", endpoint=endpoint, instance_role=asked))
    providers = {
        each.METHOD for each in store.session.get_component("credential_provider").providers
    }
    assert bool(providers & {"iam-role", "container-role"}) == asked
