"""Zones files of every format, against shapely and pyproj."""

import csv
import json
import re
import zipfile
from collections import defaultdict

import numpy as np
import pytest
import shapefile
import shapely
from pyproj import CRS, Transformer

from foreshock_codegen import zones as md
from foreshock_codegen.errors import InputError

SHELL = [(37, 55), (38, 55), (38, 56), (37, 56), (37, 55)]
HOLE = [(37.1, 55.1), (37.2, 55.1), (37.2, 55.2), (37.1, 55.1)]
NAME = "Москва"


def geojson(rings, kind="Polygon", **members):
    geometry = {"type": kind, "coordinates": rings}
    feature = {"type": "Feature", "properties": {"name": NAME}, "geometry": geometry}
    return json.dumps({"type": "FeatureCollection", "features": [feature], **members})


def kml():
    shell, hole = (" ".join(f"{x}, {y},9" for x, y in ring) for ring in (SHELL, HOLE))
    ring = "<{0}BoundaryIs><LinearRing><coordinates>{1}</coordinates></LinearRing></{0}BoundaryIs>"
    rings = ring.format("outer", shell) + ring.format("inner", hole)
    return f"<kml><Placemark><name>{NAME}</name><Polygon>{rings}</Polygon></Placemark></kml>"


def projected(epsg):
    convert = Transformer.from_crs(4326, epsg, always_xy=True).transform
    return [[convert(*xy) for xy in ring] for ring in (SHELL, HOLE)]


def written(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def shp(folder, winding=1):
    with shapefile.Writer(folder / "a", encoding="cp1251") as writer:
        writer.field("NAME", "C")
        writer.poly([ring[::winding] for ring in projected(32637)[::winding]])
        writer.record(NAME)
    written(folder, "a.prj", CRS(32637).to_wkt("WKT1_ESRI"))
    written(folder, "a.cpg", "1251")
    return folder / "a.shp"


def zipped_shp(folder):
    parts = {f"in/{path.name}": path.read_bytes() for path in shp(folder).parent.iterdir()}
    return zipped(folder / "a.zip", parts)


MERCATOR = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}}
OLD_CRS = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::4326"}}
HUGE_WKT = shapely.Polygon(SHELL, [HOLE]).segmentize(1e-4).wkt
WRITERS = {
    "geojson": lambda at: written(at, "a.geojson", geojson([SHELL, HOLE], crs=OLD_CRS)),
    "3d": lambda at: written(at, "a.json", geojson([[(*xy, 5) for xy in SHELL[:0:-1]], HOLE])),
    "projected": lambda at: written(at, "a.json", geojson(projected(3857), crs=MERCATOR)),
    "kml": lambda at: written(at, "a.kml", kml()),
    "kmz": lambda at: zipped(at / "a.kmz", {"doc.kml": kml()}),
    "csv": lambda at: written(at, "a.csv", f'Name,geom\n{NAME},"{HUGE_WKT}"\n'),
    "shp": shp,
    "shp reversed": lambda at: shp(at, -1),
    "zip": zipped_shp,
}


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_gives_the_same_zone(tmp_path, caplog, kind):
    model = md.load_model(WRITERS[kind](tmp_path))
    places = (55.76, 37.62), (37.62, 55.76), (55.12, 37.18)
    assert [md.evaluate(model, *place) for place in places] == [[NAME], [], []]
    assert not caplog.text


def assert_agrees(model, shapes):
    """`shapes` are by label. Points lie all over, and a hair from the vertices."""
    rng = np.random.default_rng(3)
    vertices = rng.choice(shapely.get_coordinates(list(shapes.values())), 300)
    near = vertices + rng.normal(size=(300, 2)) * 10 ** rng.uniform(-7, 0, (300, 1))
    xy = np.vstack([near, rng.uniform((-180, -90), (180, 90), (100, 2))])
    xy = xy[(np.abs(xy) < (180, 90)).all(axis=1)]
    inside = {label: shapely.intersects_xy(shape, *xy.T) for label, shape in shapes.items()}
    for index, (lon, lat) in enumerate(xy):
        assert md.evaluate(model, lat, lon) == sorted(k for k in inside if inside[k][index])


def test_real_geojson_agrees_with_shapely(shared_data):
    files = sorted((shared_data / "zones").glob("*.geojson"))
    assert files
    for file in files:
        parts = defaultdict(list)
        for index, feature in enumerate(json.loads(file.read_bytes())["features"]):
            label = feature["properties"].get("name") or str(index)
            parts[label].append(shapely.make_valid(shapely.geometry.shape(feature["geometry"])))
        assert_agrees(md.load_model(file), {k: shapely.union_all(v) for k, v in parts.items()})


def test_real_rings_over_the_antimeridian_agree_with_their_cuts(shared_data):
    for cut in (shared_data / "zones/antimeridian").glob("*.cut.json"):
        for file in (cut, cut.with_name(cut.name.replace(".cut", ""))):
            assert_agrees(md.load_model(file), {"0": shapely.from_geojson(cut.read_text())})


def test_real_csv_agrees_with_shapely(shared_data):
    file = shared_data / "zones/four_countries_wkt.csv"
    rows = csv.DictReader(file.read_text().splitlines())
    assert_agrees(md.load_model(file), {r["NAME"]: shapely.from_wkt(r["WKT"]) for r in rows})


@pytest.mark.parametrize("name", ["polygon.kml", "kmlsamples.kml"])
def test_real_kml_agrees_with_shapely(shared_data, name):
    file, shapes = shared_data / "zones" / name, {}
    for mark in re.findall(r"(?s)<Placemark.*?</Placemark>", file.read_text()):
        if "<Polygon" in mark:
            texts = re.findall(r"(?s)<coordinates>(.*?)<", mark)
            shell, *holes = (
                np.array(re.findall(r"[-\d.]+", t), float).reshape(-1, 3) for t in texts
            )
            shapes[re.search("<name>(.*?)<", mark)[1]] = shapely.Polygon(shell, holes)
    assert_agrees(md.load_model(file), shapes)


def test_a_repair_names_its_feature(tmp_path, caplog):
    md.load_model(written(tmp_path, "a.json", geojson([[(0, 0), (2, 2), (2, 0), (0, 2)]])))
    assert f'a.json: feature 0 ("{NAME}"): repaired' in caplog.text


def test_points_and_lines_need_a_buffer_to_have_an_area(tmp_path, caplog):
    point = written(tmp_path, "a.json", geojson((37, 55), "Point"))
    assert md.evaluate(md.load_model(point), 55, 37) == [NAME]
    assert "single point" in caplog.text
    for file in (point, written(tmp_path, "b.json", geojson(SHELL[:2], "LineString"))):
        model = md.load_model(file, buffer_m=1000)
        assert [md.evaluate(model, lat, 37) for lat in (55.0089, 55.0091)] == [[NAME], []]


def test_a_script_defines_the_model_and_prints_no_results(tmp_path, capsys):
    text = "from foreshock_codegen import zones as md\nprint(1)\nspatial_routing = md.Result('a')"
    assert md.evaluate(md.load_model(written(tmp_path, "a.py", text)), 0, 0) == ["a"]
    assert not capsys.readouterr().out


def test_toml_zones_combine_shapes_files_and_windows(tmp_path):
    WRITERS["kml"](tmp_path)
    text = """
        [zones.districts]
        file = "a.kml"
        daily = { start = 08:00:00, end = "18:00" }
        [zones.g]
        grid = { south = 55, west = 37, north = 57, east = 38, cell_deg = 1 }
        [zones.rim]
        box = { south = 55, west = 37, north = 56, east = 38 }
        buffer_km = 5
        outside = { file = "a.kml" }
        during = { start = 1970-01-01, end = 1970-01-02T00:00:00Z }
        [zones.road]
        any_of = [{ line = [{ lat = 0, lon = 0 }, { lat = 0, lon = 1 }], buffer_km = 1 }]
        all_of = [{ left_of = [{ lat = 0, lon = 0 }, { lat = 0, lon = 1 }] }]
    """
    model = md.load_model(written(tmp_path, "fleet.toml", text))
    assert md.evaluate(model, 55.5, 37.5, 9 * 3600) == ["g-r0c0", NAME]
    assert md.evaluate(model, 55.5, 37.5, 0) == ["g-r0c0"]
    assert md.labels_ever(model, 56.01, 37.5) == ["g-r1c0", "rim"]
    assert [md.evaluate(model, lat, 0.5, 0) for lat in (0.005, -0.005)] == [["road"], []]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", geojson([[(37, -122), (38, -122), (38, -121)]]), "feature 0.*swapped"),
        ("a.json", geojson(projected(3857)), "projected"),
        ("a.json", geojson([[(0, 0), (1, float("nan")), (1, 1)]]), "finite"),
        ("a.json", geojson(SHELL), "brackets"),
        ("a.json", geojson(SHELL, "LineString"), "no polygon"),
        ("a.json", '{"a": 1}', "not GeoJSON"),
        ("a.kml", '<!DOCTYPE k [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><k>&b;</k>', "entities"),
        ("a.kml", "<kml>\n<a>", "line 2"),
        ("a.kmz", "text", "zip"),
        ("a.shp", "text", "not a Shapefile"),
        ("a.csv", "lat,lon\n1,2\n", "no column of WKT"),
        ("a.csv", "WKT\nPOINT (1 2)\nPOLYGON ((1\n", "line 3.*WKT"),
        ("a.py", "\n1 / 0", "line 2: ZeroDivisionError"),
        ("a.py", "x = 1", "spatial_routing"),
        ("a.toml", "[zones.a]\nfile = 'a.toml'", "zones.a.*only a map"),
        ("a.toml", "[zones.a]\noutside = { bx = 1 }", r"zones.a.outside.bx.*box"),
        ("a.gpkg", "", r"\.geojson"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_name_the_place_and_the_remedy(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        md.load_model(written(tmp_path, name, text))


def test_an_unknown_label_lists_the_known(tmp_path):
    with pytest.raises(InputError, match='Use "name"'):
        md.load_model(WRITERS["geojson"](tmp_path), "title")


def test_a_zip_bomb_is_refused(tmp_path):
    with pytest.raises(InputError, match="zip bomb"):
        md.load_model(zipped(tmp_path / "a.kmz", {"doc.kml": b" " * 20_000_000}))
