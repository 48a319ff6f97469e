from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from foreshock.archive.staging import spools
from foreshock.archive.staging.origins import Origins
from foreshock.archive.staging.stager import Stager
from tests.staging.shelf import content, read, settle, tier


@pytest.fixture
def fetches(monkeypatch):
    asked, real = [], Origins.open

    def counted(origins, asset):
        asked.append(asset.key[1])
        return real(origins, asset)

    monkeypatch.setattr(Origins, "open", counted)
    return asked


def test_readers_share_one_fetch_which_is_kept(shelf, fetches):
    shelf.add("a")
    all_open = Barrier(4)

    def download(_):
        with stager.open_asset(("", "a"), "data") as asset:
            all_open.wait(60)
            return b"".join(iter(lambda: asset.file.read(999), b""))

    with shelf.stager() as stager, ThreadPoolExecutor(4) as pool:
        settle(stager)
        assert list(pool.map(download, range(4))) == [content("a")] * 4
        assert stager.wait_idle(60)
        assert settle(stager) == {"a": "fast"}
        assert read(stager, "a") == ("fast", content("a"))
    assert fetches == ["a"]


def test_a_range_or_wrong_bytes_are_not_kept(shelf, fetches):
    shelf.add("a", "b")
    (shelf.archive / "b").write_bytes(content("a"))
    with shelf.stager() as stager:
        settle(stager)
        with stager.open_asset(("", "a"), "data") as asset:
            for start in (0, 90_000, 5, 50_000):
                asset.file.seek(start)
                assert asset.file.read(99) == content("a")[start : start + 99]
        assert fetches == ["a"]
        read(stager, "b")
        assert settle(stager) == {}
    assert not shelf.files()


def test_copying_yields_to_a_user_but_goes_on(shelf, monkeypatch):
    shelf.add("a", "b", "c")
    pauses = []
    monkeypatch.setattr(spools, "_BETWEEN_READS_S", 3600)
    monkeypatch.setattr(Stager, "_pause", lambda _, copy, seconds: pauses.append(seconds))
    with shelf.stager() as stager:
        settle(stager, "a")
        assert not any(pauses)
        with stager.open_asset(("", "b"), "data") as asset:
            asset.file.read(1)
            assert settle(stager, "c") == {"c": "fast"}
        assert sum(pauses) == pytest.approx(1)


def test_an_unwritable_tier_spills_to_the_next(shelf):
    shelf.add("a", "b")
    (shelf.folder / "plain").touch()
    broken = tier("fast", 9, url="plain/fast")
    with shelf.stager(broken) as stager:
        assert settle(stager, "a") == {}
        assert "tier fast can't be written" in stager.progress().failures[0].reason
        assert read(stager, "a") == ("origin", content("a"))
    with shelf.stager(broken, tier("slow", 9)) as stager:
        assert settle(stager, "a", "b") == {"a": "slow", "b": "slow"}
        assert not stager.progress().failures
