import io

import numpy as np
import pyproj
import pytest
import rasterio
import shapely
from rasterio.control import GroundControlPoint

from foreshock.archive.footprint import from_bbox
from foreshock.archive.quicklooks.raster import UnreadableError, colours, read_on
from foreshock.archive.quicklooks.view import View
from tests.archive.imagery import geotiff


def shown(view, content):
    return colours(*read_on(view, io.BytesIO(content)))


def at(view, image, lon, lat):
    column, row = view.pixels(np.array([[lon, lat]]))[0].astype(int)
    return tuple(image[row, column].tolist())


@pytest.mark.parametrize(
    ("crs", "lon", "lat", "pixel"),
    [
        ("EPSG:32637", 37.0, 37.2, 200),
        ("EPSG:3857", -117.6, 35.8, 250),
        ("EPSG:4326", 12.0, -45.0, 0.002),
        ("EPSG:4326", 179.99, -17.0, 0.002),
        ("EPSG:4326", -179.99, -17.0, 0.002),
        ("EPSG:4326", 250.0, 30.0, 0.002),
        ("EPSG:32760", 179.99, -17.0, 200),
        ("EPSG:3031", 100.0, -85.0, 200),
    ],
)
def test_each_corner_lands_where_proj_says(crs, lon, lat, pixel):
    project = pyproj.Transformer.from_crs("EPSG:4326", crs, always_xy=True)
    x, y = project.transform(lon, lat)
    quarters = np.array([[[200, 1], [1, 0]], [[1, 200], [1, 0]], [[1, 1], [200, 0]]], "uint8")
    transform = rasterio.Affine(pixel, 0, x - 50 * pixel, 0, -pixel, y + 50 * pixel)
    content = geotiff(quarters.repeat(50, 1).repeat(50, 2), crs, transform, nodata=0)
    steps = np.array([[-25, 25], [25, 25], [-25, -25], [25, -25]]) * pixel
    places = np.column_stack(project.transform(*np.add((x, y), steps).T, direction="INVERSE"))
    view = View.round([shapely.MultiPoint(places)], 200)
    image = shown(view, content)
    expected = [(200, 1, 1, 255), (1, 200, 1, 255), (1, 1, 200, 255), (0, 0, 0, 0)]
    assert [at(view, image, *place) for place in places] == expected


DEGREE = rasterio.Affine(0.01, 0, 10, 0, -0.01, 11)
VIEW = View.round([from_bbox([10, 10, 11, 11])], 128)
RAMP = np.tile(np.arange(100), (1, 100, 1))


@pytest.mark.parametrize(
    ("dtype", "nodata"), [("uint16", 65535), ("int16", -9999), ("float32", np.nan)]
)
def test_one_band_is_stretched_without_its_nodata(dtype, nodata):
    band = (1000 + RAMP).astype(dtype)
    band[:, :40] = nodata
    image = shown(VIEW, geotiff(band, "EPSG:4326", DEGREE, nodata=nodata))
    assert at(VIEW, image, 10.5, 10.9)[3] == 0
    greys = [at(VIEW, image, lon, 10.3)[0] for lon in (10.03, 10.5, 10.97)]
    assert greys == pytest.approx([0, 128, 255], abs=8)


def test_control_points_and_palettes():
    corners = [(0, 0, 10, 11), (0, 100, 11, 11), (100, 0, 10, 10), (100, 100, 11, 10)]
    content = geotiff(
        (RAMP >= 50).astype("uint8"),
        "EPSG:4326",
        None,
        gcps=[GroundControlPoint(*corner) for corner in corners],
        prepare=lambda raster: raster.write_colormap(1, {0: (9, 8, 7, 255), 1: (1, 2, 3, 255)}),
    )
    image = shown(VIEW, content)
    assert [at(VIEW, image, lon, 10.5) for lon in (10.2, 10.8)] == [(9, 8, 7, 255), (1, 2, 3, 255)]


def test_a_raster_elsewhere_shows_nothing():
    far = rasterio.Affine(100, 0, 500_000, 0, -100, 4_000_000)
    assert not shown(VIEW, geotiff(RAMP.astype("uint8"), "EPSG:32632", far)).any()


def test_a_raster_cannot_bring_in_another_file(tmp_path):
    band, other = RAMP.astype("uint8"), tmp_path / "private.tif"
    other.write_bytes(geotiff(band, "EPSG:4326", DEGREE))
    vrt = f"""<VRTDataset rasterXSize="100" rasterYSize="100"><VRTRasterBand band="1"><SimpleSource>
        <SourceFilename>{other}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"""
    with pytest.raises(UnreadableError, match="neither GeoTIFF"):
        shown(VIEW, vrt.encode())

    def point_away(raster):
        raster.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(other))

    with pytest.raises(UnreadableError, match="another file"):
        shown(VIEW, geotiff(band, "EPSG:4326", DEGREE, prepare=point_away))


@pytest.mark.parametrize("kept", [0, 2, 100, 5000])
def test_a_cut_file_is_an_error(kept):
    with pytest.raises(UnreadableError):
        shown(VIEW, geotiff(RAMP.astype("uint8"), "EPSG:4326", DEGREE)[:kept])
