import csv
import math
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreshock_codegen.errors import InputError
from foreshock_codegen.files import check_position, read_table

PLAIN = "id,lat,lon\n001,37.938,-122.057\nZürich,47.5,8.25\n"
ROWS = PLAIN.partition("\n")[2]
EUROPEAN = PLAIN.replace(",", ";").replace(".", ",")
STATIONS = [("001", 37.938, -122.057), ("Zürich", 47.5, 8.25)]
SAVED_AS = {
    "plain": PLAIN,
    "excel utf-8": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "excel unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
    "windows-1252": ("Station,Lat (°),Lon (°)\n" + ROWS).encode("cp1252"),
    "semicolons": EUROPEAN,
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": 'id,lat,lon\n001,"37,938","-122,057"\nZürich,"47,5","8,25"',
    "fdsn": "#Station | Latitude | Longitude\n" + ROWS.replace(",", "|"),
    "sep line": "sep=:\n" + PLAIN.replace(",", ":"),
    "synonyms": "Sensor ID,LATITUDE,lng\n" + ROWS,
    "units": "station,lat_deg,Longitude [°E]\n" + ROWS,
    "units row": "id,lat,lon\n,degrees_north,degrees_east\n" + ROWS,
    "dashes for units": "id,lat,lon\n,-,-\n" + ROWS,
    "title": '"Our" stations, 2024;;\n;;\n' + EUROPEAN,
    "comments": "# has id, lat, lon\n" + PLAIN + "# gone,1,2\n#end\n",
    "blank rows": "\n" + PLAIN.replace("\n", ",,\n\n , ,\n"),
    "joined files": PLAIN.replace("Z", "\ufeffid,lat,lon\nZ") + "\x1a",
    "guarded id": PLAIN.replace("001", '="001"'),
    "decomposed accent": PLAIN.replace("ü", "u\u0308"),
    "hemispheres": "id,lat,lon\n001,37.938 N,122.057°W\nZürich,47°30',E 8° 15' 0\"",
    "typeset minus": PLAIN.replace("-", "\u2212"),
    "surer heading": "name,id,y,lat,lon\na,001,0,37.938,-122.057\nb,Zürich,0,47.5,8.25",
}


def stations(path):
    return [(row.text("id"), *row.position()) for row in read_table(path, ["id", "lat", "lon"])]


def numbers(path):
    return [row.number("depth") for row in read_table(path, ["depth"])]


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_same_rows(saved, form):
    assert stations(saved(SAVED_AS[form])) == STATIONS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty. Start with a header row such as id,lat,lon"),
        ("Title\nid,lat,height\n", 'line 2: no column "lon" among "id", "lat" and "height"'),
        ("id,lat,lng,long\n", r'"lng" \(column 3\) and "long" \(column 4\) could each be "lon"'),
        ("id,lat,lon (°W)\n", "not in degrees north or east"),
        ("id,lat,lon\na,37,9,8,2\n", "line 2: has 5 cells.*decimal comma"),
        ('id,lat,lon,note\na,1,2,"x\nb,3,4,y\n', "line 2: a quoted cell is not closed"),
        ("id,Latitude,lon\n\na,NaN,2\n", 'line 3, column "Latitude": "NaN" is not a number'),
        ("id,lat,lon\na,1\n", 'column "lon": is empty'),
        ("id,lat,lon\n,1,2\n", 'column "id": is empty'),
        ("id,lat,lon\na,-122,37\n", 'column "lat".*swapped'),
        ("id,lat,lon\na,12E,37N\n", "wrong hemisphere"),
        ("id,lat,lon\na,12°70',37\n", "too many minutes"),
        ("id,lat,lon\na,1,2\nb,3,4\nTotal,4,6\n", "line 4.*looks like a sum"),
        (b"id,lat,lon\n%b,55,37" % "Москва".encode("cp1251"), "code page is unknown.*CSV UTF-8"),
        ("id,lat,lon\nŁódź,51,19\n".encode("cp1250"), "code page is unknown"),
        pytest.param("x" * 1_000_001, "line 1: is longer than the limit", id="long line"),
    ],
)
def test_a_refusal_names_the_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        stations(saved(content))


def test_an_unused_column_may_be_in_any_code_page(saved):
    path = saved("id,lat,lon,город\na,55,37,Москва\n".encode("cp1251"))
    assert stations(path) == [("a", 55, 37)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,depth\na,1.234", [1.234]),
        ("id;depth\na;1,234", [1.234]),
        ("id;depth\na;1.234\nb;0.5", [1.234, 0.5]),
        ("id;depth\na;1.234\nb;0,5\nc;1.234.567,5", [1234, 0.5, 1234567.5]),
        ('id,depth\na,"1,234"\nb,"1,234.5"', [1234, 1234.5]),
        ("Depth (km)\n1,5\n1\xa0234,5\n1E-3", [1.5, 1234.5, 0.001]),
    ],
)
def test_a_column_shows_its_decimal_mark(saved, content, expected):
    assert numbers(saved(content)) == expected


@pytest.mark.parametrize(
    "content",
    ['id,depth\na,"1,234"', "id;depth\na;1.234", "id\tdepth\na\t1,234", "depth\n1,234\n1.5\n1,5"],
)
def test_decimals_or_thousands_is_never_guessed(saved, content):
    with pytest.raises(InputError, match=r"line 2.*ambiguous.*2340 for the one, or 1234"):
        numbers(saved(content))


@pytest.mark.parametrize("cell", ["inf", "1e999", "1_000", "1.234.5", "12,34,56", "0x10", "5 km"])
def test_what_is_no_number_is_refused(saved, cell):
    with pytest.raises(InputError, match="is not a number"):
        numbers(saved(f"id;depth\na;{cell}"))


def test_optional_columns_may_be_empty_or_absent(saved):
    rows = list(read_table(saved("code,name\n1,ridge\n2,\n"), ["id"], ["name", "board"]))
    texts = [(row.text("id"), row.text("name"), row.text("board")) for row in rows]
    assert texts == [("1", "ridge", ""), ("2", "", "")]


def test_columns_that_differ_only_in_case_or_punctuation_stay_apart(saved):
    columns = ["g1", "G1", "g.1"]
    (row,) = read_table(saved("g.1,G1,g1\n3,2,1\n"), columns)
    assert [row.number(column) for column in columns] == [1, 2, 3]


def test_ids_that_look_like_units_are_data(saved):
    (row,) = read_table(saved("a,b\ns,m\n"), ["a", "b"])
    assert (row.text("a"), row.text("b")) == ("s", "m")


def test_lines_are_counted_as_an_editor_does(saved):
    rows = read_table(saved('Title\n\nid,note\na,"two\nlines"\n\nb,\n'), ["id"])
    assert [row.line for row in rows] == [4, 7]


def test_rows_are_streamed(saved):
    path = saved("id,note\n" + f"a,{'x' * 500}\n" * 20_000)
    tracemalloc.start()
    try:
        count = sum(1 for _ in read_table(path, ["id"]))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 20_000
    assert peak < path.stat().st_size / 10


@given(
    rows=st.lists(
        st.tuples(
            st.text('ab0é,;"\t\n ', max_size=6).map("<{}>".format),
            st.floats(-90, 90),
            st.floats(-180, 180),
        )
    ),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8-sig", "utf-16", "cp1252"]),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator, mark, encoding):
    rows = [(name.replace("ééé", "é"), lat, lon) for name, lat, lon in rows]
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    with path.open("w", encoding=encoding, newline="") as stream:
        writer = csv.writer(stream, delimiter=separator)
        writer.writerow(["id", "lat", "lon"])
        for name, *position in rows:
            writer.writerow([name, *(repr(angle).replace(".", mark) for angle in position)])
    assert stations(path) == rows


@given(body=st.binary(max_size=30) | st.text(',;"\n1.-e°N #', max_size=30).map(str.encode))
def test_any_bytes_give_positions_or_a_refusal(tmp_path_factory, body):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    for content in (body, b"id,lat,lon\n" + body):
        path.write_bytes(content)
        with suppress(InputError):
            assert all(abs(lat) <= 90 and abs(lon) <= 180 for _, lat, lon in stations(path))


@pytest.mark.parametrize(
    ("lat", "lon", "message"),
    [
        (-122.1, 37.9, "latitude -122.1 .*swapped"),
        (37.9, 237.9, "longitude 237.9 .*write -122.1"),
        (4_200_000, 580_000, "projected metres"),
        (math.nan, 0, "latitude nan .*decimal degrees"),
        (0, math.inf, "longitude inf .*decimal degrees"),
    ],
)
def test_a_position_off_the_earth_gets_the_likely_remedy(lat, lon, message):
    with pytest.raises(InputError, match=message):
        check_position(lat, lon)


def test_the_poles_and_the_antimeridian_are_positions(saved):
    assert stations(saved("id,lat,lon\nn,90,180\ns,-90,-180")) == [("n", 90, 180), ("s", -90, -180)]
