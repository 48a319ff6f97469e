import numpy as np
import obspy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreshock.quakes.record import Station, read_record, write_record
from foreshock.quakes.resample import Segment, join
from foreshock_codegen.errors import InputError

T0 = 1_600_000_000.0


def trace(samples, channel="HNZ", station="A", rate=50.0, start=0.0, dtype=np.float32):
    header = {"network": "XX", "station": station, "channel": channel, "sampling_rate": rate}
    header["starttime"] = obspy.UTCDateTime(T0 + start)
    return obspy.Trace(np.asarray(samples, dtype), header)


def folder(path, files, ids=("A",)):
    (path / "stations.csv").write_text("id,lat,lon\n" + "".join(f"{each},1,2\n" for each in ids))
    for name, traces in files.items():
        obspy.Stream(traces).write(str(path / name), format="MSEED")
    return path


def tone(hz, rate, count, start=0.0):
    return np.sin(2 * np.pi * hz * (start + np.arange(count) / rate))


def test_what_is_written_is_read_back(tmp_path):
    motion = np.random.default_rng(0).normal(0, 0.1, (500, 3))
    station = Station("a long name", -10.5, 179.9)
    write_record(tmp_path, {station: motion}, 100.0, T0)
    (tmp_path / "event.json").write_text("not even JSON")
    record = read_record(tmp_path)
    assert (record.stations, record.start, record.end) == ((station,), T0, T0 + 5)
    expected = motion - np.median(motion, axis=0)
    np.testing.assert_allclose(record.motion(station.id, 100.0, T0, 500), expected, atol=1e-6)


def test_traces_match_by_stem_code_or_station(tmp_path, caplog):
    wave = tone(1, 50, 200)
    many = [trace(wave, station=name) for name in ("B", "C", "D")]
    files = {"first[1].MSEED": [trace(wave)], "all.ms": many}
    record = read_record(folder(tmp_path, files, ["first[1]", "XX.B", "C", "absent"]))
    assert [station.id for station in record.stations] == ["first[1]", "XX.B", "C"]
    assert "XX.D is not in stations.csv" in caplog.text
    assert "station absent has no" in caplog.text


@pytest.mark.parametrize("letters", ["ENZ", "21Z", "213", "XYZ"])
def test_channels_become_east_north_up_without_gravity(tmp_path, letters):
    files = {
        f"{letter}.msd": [trace(9.8 + size * tone(1, 50, 500), f"HN{letter}")]
        for size, letter in enumerate(letters, 1)
    }
    files["velocity.msd"] = [trace(tone(1, 100, 500), "HHZ", rate=100.0)]
    motion = read_record(folder(tmp_path, files)).motion("A", 50.0, T0, 500)
    np.testing.assert_allclose(np.abs(motion).max(axis=0), [1, 2, 3], atol=0.01)


def test_gaps_are_nan_and_overlaps_are_seamless(tmp_path):
    files = {
        f"{start}.miniseed": [trace(5 + tone(1, 50, 200, start), start=start)]
        for start in (0, 3, 10)
    }
    motion = read_record(folder(tmp_path, files)).motion("A", 10.0, T0 - 1, 160)
    time = np.arange(-10, 150) / 10
    present = ((time >= 0) & (time < 7)) | ((time >= 10) & (time < 14))
    np.testing.assert_array_equal(np.isnan(motion), np.tile(~present[:, None], 3))
    np.testing.assert_allclose(motion[present, 2], tone(1, 10, 160)[present], atol=0.1)
    assert not motion[present, :2].any()


@given(st.floats(20, 250), st.floats(20, 250), st.floats(0, 1))
def test_resampling_keeps_amplitude_and_time(source_hz, target_hz, offset):
    segment = Segment(0.0, source_hz, tone(3, source_hz, int(5 * source_hz)))
    out = np.full(int(2 * target_hz), np.nan)
    segment.resample_into(out, target_hz, 1 + offset)
    np.testing.assert_allclose(out, tone(3, target_hz, len(out), 1 + offset), atol=0.02)


def test_decimation_does_not_alias():
    out = np.zeros(100)
    Segment(0.0, 200.0, tone(45, 200, 1000)).resample_into(out, 50.0, 1.0)
    assert np.abs(out).max() < 0.02


def test_an_onset_has_only_a_short_precursor():
    out = np.zeros(250)
    Segment(0.0, 100.0, np.repeat([0.0, 1.0], 100)).resample_into(out, 125.0, 0.0)
    assert np.flatnonzero(np.abs(out) > 1e-9)[0] >= 125 - 3


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 20)), min_size=1, max_size=6))
def test_joining_keeps_each_sample_once(spans):
    pieces = [
        Segment(first / 10, 10.0, np.arange(first, first + n, dtype=float)) for first, n in spans
    ]
    joined = np.concatenate([segment.samples for segment in join(pieces)])
    assert list(joined) == sorted({sample for piece in pieces for sample in piece.samples})


@pytest.mark.parametrize(
    ("files", "ids", "message"),
    [
        ({}, "A", "no miniSEED"),
        ({"A.mseed": [trace(tone(1, 50, 99))]}, "AA", "listed twice"),
        ({"A.mseed": [trace(tone(1, 50, 99))]}, "B", "no listed station"),
        ({"A.mseed": [trace(20 * tone(1, 50, 99), dtype=np.int32)]}, "A", "counts"),
        ({"A.mseed": [trace(4e4 * tone(1, 50, 99))]}, "A", "counts"),
        ({"A.mseed": [trace(tone(1, 50, 99), start=at) for at in (0, 1e7)]}, "A", "than a day"),
    ],
)
def test_bad_folders_are_explained(tmp_path, files, ids, message):
    with pytest.raises(InputError, match=message):
        read_record(folder(tmp_path, files, ids))


@pytest.mark.parametrize("content", [b"", b"<html>404</html>" * 100, bytes(4096)])
def test_a_corrupt_file_is_named(tmp_path, content):
    (tmp_path / "A.mseed").write_bytes(content)
    with pytest.raises(InputError, match=r"A\.mseed"):
        read_record(folder(tmp_path, {}))


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="nowhere"):
        read_record(tmp_path / "nowhere")
