"""An item as something to draw."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image
from shapely.geometry.base import BaseGeometry

from foreshock.archive.items import Entry, Item
from foreshock.archive.quicklooks import raster
from foreshock.archive.quicklooks.view import View
from foreshock.archive.staging.assets import Asset, assets_of
from foreshock.archive.staging.errors import StagingError
from foreshock.archive.staging.stager import Stager

_COLOURS = ("red", "green", "blue")
_ROLES = ("visual", "overview", "data")


@dataclass(frozen=True)
class Scene:
    item: Item
    footprint: BaseGeometry
    assets: tuple[Asset, ...]  # one, or one for each colour
    synthetic: bool
    stager: Stager

    @classmethod
    def of(cls, entry: Entry, stager: Stager) -> Self | None:
        """None without a footprint or a raster."""
        item = entry.item
        staged = {copy.asset for copy in stager.copies(item.key)}
        listed = assets_of(item.key, entry.stac, entry.root)
        assets = _best({name: listed[name] for name in listed if name in staged}) or _best(listed)
        if not assets or not item.footprint:
            return None
        synthetic = (entry.stac.get("properties") or {}).get("foreshock:synthetic") is True
        return cls(item, item.footprint, assets, synthetic, stager)

    @property
    def size_class(self) -> int:
        """Rises by one as the side doubles."""
        return round(math.log(max(self.footprint.area, 1e-12), 4))

    def image(self, view: View) -> Image.Image:
        """Transparent where it has no data."""
        parts = [self._read(asset, view) for asset in self.assets]
        if len(parts) == 1:
            return Image.fromarray(raster.colours(*parts[0]))
        return Image.fromarray(
            raster.colours(np.stack([each[0] for each, _ in parts]), ready=False)
        )

    def _read(self, asset: Asset, view: View) -> tuple[raster.Bands, bool]:
        try:
            with self.stager.open_asset(asset.key, asset.name) as opened:
                return raster.read_on(view, opened.file)
        except (StagingError, raster.UnreadableError) as error:
            raise raster.UnreadableError(f"{self.item.id}, asset {asset.name}: {error}") from error


def _best(assets: dict[str, Asset]) -> tuple[Asset, ...]:
    rasters = {name: asset for name, asset in assets.items() if _is_raster(asset)}
    first = min(rasters.values(), key=_preference, default=None)
    if first is None:
        return ()
    if _preference(first) > 0 and set(_COLOURS) <= rasters.keys():
        return tuple(rasters[colour] for colour in _COLOURS)
    return (first,)


def _is_raster(asset: Asset) -> bool:
    if asset.media_type:
        return any(word in asset.media_type.lower() for word in ("tiff", "jp2"))
    return asset.href.partition("?")[0].lower().endswith((".tif", ".tiff", ".jp2"))


def _preference(asset: Asset) -> int:
    words = {asset.name, *asset.roles}
    return next((rank for rank, role in enumerate(_ROLES) if role in words), len(_ROLES))
