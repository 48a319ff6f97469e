import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreshock_codegen.errors import InputError
from foreshock_codegen.files import places, read_table
from foreshock_codegen.files.times import parse_time
from foreshock_codegen.files.writing import csv_cell, replacing

NOON = 1706702400
PLAIN_ROWS = "a,1.5,2.5\n" * 250


def read(path, **options):
    batches = [batch.columns for batch in places.read_places(path, **options)]
    return {name: np.concatenate([each[name] for each in batches]).tolist() for name in batches[0]}


def outcome(reader):
    try:
        return reader()
    except InputError as error:
        return str(error)


ODD_LINES = [
    *[
        "b,-3,4e1",
        "b, 5 , 6",
        '"x,y","7","8"',
        '"two\nlines",1,2',
        "",
        ",,",
        "# note,1,2",
        "#7,1,2",
    ],
    *["id,lat,lon", "b,47°30'N,122.5W", "b,nan,0", "b,91,0", "b,1", "b,1,2,3", "b,1,2,", "b,,2"],
    *["Total,3,4", '"open,1,2', 'b,1,"2', "\ufeffb,1,2", "b,1_0,2", "b,0x1,2", "Ж,1,2", " # x,1,2"],
]


@given(st.lists(st.sampled_from([*ODD_LINES, *["c,9,10"] * 40]), max_size=12), st.integers(1, 60))
def test_blocks_give_what_rows_give(tmp_path_factory, lines, block):
    path = tmp_path_factory.mktemp("places") / "points.csv"
    path.write_text("id,lat,lon\n" + PLAIN_ROWS + "\n".join(lines), encoding="utf-8")
    by_row = outcome(lambda: [row.position() for row in read_table(path, ["lat", "lon"])])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(places, "_BLOCK_CHARACTERS", block)
        by_block = outcome(lambda: list(zip(*read(path).values(), strict=True)))
    # Of two faults in a file, either may be met first.
    assert by_block == by_row or {type(by_block), type(by_row)} == {str}


def test_a_late_fault_names_its_line(tmp_path):
    path = tmp_path / "points.csv"
    path.write_text("id,lat,lon\n" + PLAIN_ROWS * 500 + "a,120,30\n")
    with pytest.raises(InputError, match=r"line 125002.*swapped"):
        read(path)


def test_boxes_with_times_and_decimal_commas(tmp_path):
    path = tmp_path / "boxes.csv"
    path.write_text("East;North;West;South;Time\n" + "-170,5;2;170;1;2024-01-31 12:00\n" * 300)
    expected = {"south": 1, "west": 170, "north": 2, "east": -170.5, "time": NOON}
    assert read(path, timed=True) == {name: [value] * 300 for name, value in expected.items()}


@pytest.mark.parametrize(
    "times",
    [[NOON], ["2024-01-31T12:00Z"], pa.array([NOON * 1000], pa.timestamp("ms", "Asia/Tokyo"))],
)
def test_parquet(tmp_path, times):
    pq.write_table(pa.table({"lng": [2], "Latitude": [1.5], "time": times}), tmp_path / "points")
    assert read(tmp_path / "points", timed=True) == {"lat": [1.5], "lon": [2], "time": [NOON]}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"lat": [1, None], "lon": [1, 2]}, 'row 2, column "lat": is empty'),
        ({"lat": [1, 120], "lon": [1, 2]}, "row 2.*swapped"),
        ({"lat": [float("nan")], "lon": [1]}, "row 1"),
        ({"lat": ["here"], "lon": [1]}, "not a number"),
        ({"south": [2], "west": [0], "north": [1], "east": [1]}, "south is north"),
        ({"lat": [1]}, "needs lat,lon or south"),
    ],
)
def test_bad_parquet(tmp_path, columns, message):
    pq.write_table(pa.table(columns), tmp_path / "bad.parquet")
    with pytest.raises(InputError, match=f"bad.parquet.*{message}"):
        read(tmp_path / "bad.parquet")


@pytest.mark.parametrize(
    "text",
    [
        *["2024-01-31T12:00:00Z", "2024-01-31 12:00", "2024-01-31T21:00+09:00", "1706702400"],
        *["2024/1/31 12:00:00", "31.01.2024 12:00", "2024-01-31 12:00:00 UTC"],
    ],
)
def test_times(text):
    assert parse_time(text) == NOON


@pytest.mark.parametrize(
    "text", ["01/02/2024", "20240131", "45322.5", "1706702400000", "2024-02-30", "noon", ""]
)
def test_doubtful_times_are_refused(text):
    with pytest.raises(InputError):
        parse_time(text)


@pytest.mark.parametrize(
    ("text", "cell"),
    [("=1+1", "'=1+1"), (" @a", "' @a"), ("a;-1", '"a;\'-1"'), ('a"b', '"a""b"'), ("a-b", "a-b")],
)
def test_no_cell_is_a_formula(text, cell):
    assert csv_cell(text) == cell


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")

    def fail():
        with replacing(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
