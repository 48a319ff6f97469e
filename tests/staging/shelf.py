"""A small archive on disk, and a stager over it."""

import hashlib
import random

from foreshock.archive.index import Index
from foreshock.archive.items import Entry, parse_item
from foreshock.archive.staging.settings import StagingSettings
from foreshock.archive.staging.stager import Stager

SIZE = 100_000


def content(name):
    return random.Random(name).randbytes(SIZE)


def tier(name, assets, **fields):
    return {"name": name, "url": f"tiers/{name}", "capacity_gb": assets * SIZE / 1e9, **fields}


class Shelf:
    def __init__(self, folder):
        self.folder = folder
        self.archive = folder / "archive"
        self.archive.mkdir(exist_ok=True)
        self.index = Index(folder / "archive.sqlite")

    def list(self, name, href, root=None, **fields):
        item = {"id": name, "bbox": [0, 0, 1, 1], "assets": {"data": {"href": str(href), **fields}}}
        self.index.put([Entry(parse_item(item, name), item, str(root or self.archive))])

    def add(self, *names):
        for name in names:
            (self.archive / name).write_bytes(content(name))
            checksum = "1220" + hashlib.sha256(content(name)).hexdigest()
            self.list(name, self.archive / name, **{"file:checksum": checksum})

    def stager(self, *tiers, origins=()):
        settings = StagingSettings(tiers=tiers or [tier("fast", 9)], origins=origins)
        return Stager(self.folder / "staging.sqlite", settings, self.index)

    def files(self):
        return [path for path in self.folder.glob("tiers/**/*") if path.is_file()]


def settle(stager, *names):
    """Stage them, the first being the best. Gives the tier of each item that has one."""
    stager.want((("", name), 0.5**place) for place, name in enumerate(names))
    assert stager.wait_idle(60)
    return {copy.key[1]: copy.tier for copy in stager.copies()}


def read(stager, name):
    with stager.open_asset(("", name), "data") as asset:
        return asset.tier, asset.file.read()
