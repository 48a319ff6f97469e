"""A small archive of scenes in flat colours, round an earthquake."""

import json
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import numpy as np
import rasterio

from foreshock.archive.demand import Demand
from foreshock.archive.index import Index
from foreshock.archive.quicklooks.products import QuicklookSettings
from foreshock.archive.quicklooks.studio import Quicklooks
from foreshock.archive.staging.settings import StagingSettings
from foreshock.archive.staging.stager import Stager
from foreshock.clock import VirtualClock, iso_time
from foreshock.quakes.model import Event

NOW = 1.7e9
EVENT = Event("quake", 1, NOW, 10.25, 10.25, depth_km=10, mag=7.0)
GREEN, BROWN, BLUE = (20, 160, 20), (150, 100, 50), (20, 20, 200)
ODD_ID = "a/../b ~2F?é"


def geotiff(bands, crs, transform, prepare=None, **options):
    count, height, width = bands.shape
    with rasterio.MemoryFile() as memory:
        with memory.open(
            "GTiff", width, height, count, crs, transform, bands.dtype, **options
        ) as raster:
            if prepare:
                prepare(raster)
            raster.write(bands)
        return memory.read()


def _scene(folder, name, colour, west, days, collection):
    bands = np.broadcast_to(np.array(colour, "uint8")[:, None, None], (3, 250, 250))
    file = folder / f"{sum(colour)}.tif"
    file.write_bytes(geotiff(bands, "EPSG:4326", rasterio.Affine(0.002, 0, west, 0, -0.002, 10.5)))
    ring = [[west, 10], [west + 0.5, 10], [west + 0.5, 10.5], [west, 10.5], [west, 10]]
    return {
        "type": "Feature",
        "stac_version": "1.0.0",
        "id": name,
        "collection": collection,
        "bbox": [west, 10, west + 0.5, 10.5],
        "geometry": {"type": "Polygon", "coordinates": [ring]},
        "properties": {"datetime": iso_time(NOW + days * 86_400)},
        "assets": {
            "image": {"href": file.name, "type": "image/tiff; application=geotiff"},
            "outside": {"href": "../private.txt"},
        },
    }


def write_catalogue(folder):
    scenes = folder / "catalogue"
    scenes.mkdir()
    (folder / "private.txt").write_text("private")
    features = [
        _scene(scenes, "before", GREEN, 10.0, -10, "optical"),
        _scene(scenes, "after", BROWN, 10.1, 1, "optical"),
        _scene(scenes, ODD_ID, BLUE, 10.8, 2, None),
    ]
    path = scenes / "items.json"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


@contextmanager
def open_archive(folder):
    with ExitStack() as stack:
        index = stack.enter_context(Index(folder / "archive.sqlite"))
        if not len(index):
            index.add(write_catalogue(folder))
        staging = StagingSettings(assets=("image",))
        stager = stack.enter_context(Stager(folder / "staging.sqlite", staging, index))
        settings = QuicklookSettings(size=256, max_custom=2)
        yield SimpleNamespace(
            index=index,
            stager=stager,
            demand=stack.enter_context(Demand(folder / "demand.sqlite")),
            quicklooks=stack.enter_context(Quicklooks(folder / "looks", index, stager, settings)),
            clock=VirtualClock(NOW),
        )


def stage(archive, ranking):
    archive.stager.want([(each.key, each.score) for each in ranking.items])
    assert archive.stager.wait_idle(30)
