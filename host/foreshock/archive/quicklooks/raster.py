"""Reading a raster that someone else wrote, as colours on a view.

GDAL is given one open file and never a name, and only formats that can't point at other files.
"""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import IO, Any

import numpy as np
import pyproj
import rasterio
from numpy.typing import NDArray
from rasterio.abc import FileContainer
from rasterio.enums import ColorInterp, Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.transform import from_gcps
from rasterio.warp import reproject
from rasterio.windows import Window

from foreshock.archive.quicklooks.view import View
from foreshock_codegen.errors import ForeshockError

Bands = NDArray[np.float32]  # [band, row, column], with NaN where there is no data

_NAME = "asset"
_DRIVERS = {b"II": "GTiff", b"MM": "GTiff", b"\0\0": "JP2OpenJPEG"}  # by the first two bytes
_RGB = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)
_STRETCH_PERCENTILES = (2, 98)

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning, module="rasterio")


class UnreadableError(ForeshockError):
    """An asset that can't be drawn."""


def read_on(view: View, file: IO[bytes]) -> tuple[Bands, bool]:
    """One band or three, and whether they are ready to show without a stretch."""
    try:
        with _dataset(file) as raster:
            return _warped(raster, view)
    except (RasterioError, pyproj.exceptions.ProjError, rasterio.errors.CRSError) as error:
        raise UnreadableError("it is damaged, or its projection is unknown") from error


def colours(bands: Bands, ready: bool) -> NDArray[np.uint8]:
    """[row, column, RGBA]."""
    valid = np.isfinite(bands).all(axis=0)
    if valid.any() and not ready:
        low, high = np.percentile(bands[:, valid], _STRETCH_PERCENTILES)
        bands = (bands - low) * (255 / (high - low)) if high > low else np.full_like(bands, 128)
    image = np.zeros((4, *valid.shape), np.uint8)
    image[:3] = np.where(valid, bands + 0.5, 0).clip(0, 255)
    image[3, valid] = 255
    return np.moveaxis(image, 0, -1)


@contextmanager
def _dataset(file: IO[bytes]) -> Iterator[Any]:
    file.seek(0)
    driver = _DRIVERS.get(file.read(2))
    if driver is None:
        raise UnreadableError("it is neither GeoTIFF nor JPEG 2000")
    with (
        rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR", GDAL_PAM_ENABLED=False),
        rasterio.open(_NAME, driver=driver, opener=_OneFile(file)) as raster,
    ):
        if any(tag.upper() == "OVERVIEW_FILE" for tag in raster.tags(ns="OVERVIEWS")):
            raise UnreadableError("it names another file for its overviews")
        yield raster


def _warped(raster: Any, view: View) -> tuple[Bands, bool]:
    crs, transform = _georeference(raster)
    indexes = _shown_bands(raster)
    paletted = raster.colorinterp[0] == ColorInterp.palette
    warped = np.full((3 if paletted else len(indexes), view.height, view.width), np.nan, np.float32)
    window, step = _window(raster, crs, transform, view)
    if window is not None:
        shape = (math.ceil(window.height / step), math.ceil(window.width / step))
        across, down = window.width / shape[1], window.height / shape[0]
        reproject(
            _read(raster, indexes, window, shape, paletted),
            warped,
            src_crs=crs,
            src_transform=_composed(
                transform, (across, 0, window.col_off, 0, down, window.row_off)
            ),
            src_nodata=np.nan,
            dst_crs=view.projection.srs,
            dst_transform=rasterio.Affine(view.pixel_m, 0, view.left, 0, -view.pixel_m, view.top),
            dst_nodata=np.nan,
            resampling=Resampling.bilinear,
        )
    return warped, paletted or (len(indexes) == len(_RGB) and raster.dtypes[0] == "uint8")


def _georeference(raster: Any) -> tuple[Any, Any]:
    if raster.crs and not raster.transform.is_degenerate:
        return raster.crs, raster.transform
    points, crs = raster.gcps
    if crs and not (fitted := from_gcps(points)).is_degenerate:
        return crs, fitted
    raise UnreadableError("it is not georeferenced")


def _composed(outer: Any, inner: Sequence[float]) -> Any:
    product = np.reshape(tuple(outer), (3, 3)) @ np.reshape([*inner, 0, 0, 1], (3, 3))
    return rasterio.Affine(*product[:2].flat)


def _shown_bands(raster: Any) -> list[int]:
    meanings = raster.colorinterp
    if set(_RGB) <= set(meanings):
        return [meanings.index(colour) + 1 for colour in _RGB]
    return [1, 2, 3] if raster.count >= len(_RGB) else [1]


def _window(raster: Any, crs: Any, transform: Any, view: View) -> tuple[Any, float]:
    """The part that the view shows, if any, and how many of its pixels span one of the view's."""
    count = 17
    x, y = _from_degrees(crs.to_wkt()).transform(*view.samples(count))
    finite = np.isfinite(x + y)
    if not finite.any():
        return None, 1.0
    x, y = np.where(finite, x, np.nan), np.where(finite, y, np.nan)
    if crs.is_geographic:  # the raster's longitudes may run past 180
        middle = transform.c + (transform.a * raster.width + transform.b * raster.height) / 2
        x = (x - middle + 180) % 360 - 180 + middle
    inverse = ~transform
    columns = inverse.a * x + inverse.b * y + inverse.c
    rows = inverse.d * x + inverse.e * y + inverse.f
    left, right = np.clip([np.nanmin(columns) - 2, np.nanmax(columns) + 3], 0, raster.width)
    top, bottom = np.clip([np.nanmin(rows) - 2, np.nanmax(rows) + 3], 0, raster.height)
    window = Window(int(left), int(top), int(right) - int(left), int(bottom) - int(top))
    if not window.width or not window.height:
        return None, 1.0
    step = np.nanmedian(np.hypot(np.diff(columns), np.diff(rows))) * (count - 1) / view.width
    bound = max(window.width, window.height) / (2 * max(view.width, view.height))  # on memory
    return window, float(np.nanmax([1.0, step, bound]))


@lru_cache(maxsize=64)
def _from_degrees(wkt: str) -> pyproj.Transformer:
    return pyproj.Transformer.from_crs("EPSG:4326", wkt, always_xy=True)


def _read(
    raster: Any, indexes: list[int], window: Any, shape: tuple[int, int], paletted: bool
) -> Bands:
    read = raster.read(
        indexes,
        window=window,
        out_shape=(len(indexes), *shape),
        masked=True,
        resampling=Resampling.nearest if paletted else Resampling.average,
    )
    values = np.abs(read.data) if np.iscomplexobj(read.data) else read.data
    # A dark pixel may have the nodata value in one band only.
    missing = np.ma.getmaskarray(read).all(axis=0)
    if paletted:
        table = np.array(list(raster.colormap(1).values()))
        values = table[:, :3].T[:, np.minimum(values[0], len(table) - 1)]
    return np.where(missing, np.nan, values).astype(np.float32)


class _Cursor(io.RawIOBase):
    """A position of its own in a shared file, which it leaves open."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._size, self._position = file, size, 0

    def read(self, size: int = -1) -> bytes:
        try:
            self._file.seek(self._position)
            data = self._file.read(size)
        except (OSError, ValueError, ForeshockError):
            return b""  # An exception can't pass through GDAL, which reports the short read.
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position


class _OneFile(FileContainer):  # type: ignore[misc]
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._size = file, file.seek(0, io.SEEK_END)

    def open(self, path: str, mode: str = "r", **options: object) -> _Cursor:
        if not self.isfile(path):
            raise FileNotFoundError(path)
        return _Cursor(self._file, self._size)

    def isfile(self, path: str) -> bool:
        return path == _NAME

    def isdir(self, path: str) -> bool:
        return False

    def ls(self, path: str) -> list[str]:
        return []

    def mtime(self, path: str) -> int:
        return 0

    def size(self, path: str) -> int:
        return self._size if self.isfile(path) else 0

    def rm(self, path: str) -> None:
        raise PermissionError(path)
