import csv
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from foreshock.gateway.export import export_readings
from foreshock.gateway.store import GaugeEntry, Reading, open_store
from foreshock_codegen.agent.readers import read_sensors, read_series
from foreshock_codegen.errors import InputError

WEIR = GaugeEntry("weir", 47.6, -11.5, 2.4, 1.9, "m")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "readings.sqlite"


def store_readings(file, gauges, readings):
    with open_store(file, create=True) as store:
        store.describe(gauges)
        for reading in readings:
            store.add(Reading(*reading))


def exported(file):
    with open_store(file) as store:
        return export_readings(store, file.parent / "export")


def test_repeated_late_and_missing_readings_export_as_training_reads_them(file):
    gauges = [WEIR, replace(WEIR, name="mill"), replace(WEIR, name="silent")]
    readings = [(180, "weir", 3.0), (-60, "weir", -1.5), (0, "mill", 1e-6), (0, "weir", 2.0)]
    for _ in range(2):
        store_readings(file, gauges, [*readings, (60, "weir", 2.5), *readings])
    done = exported(file)
    series = read_series(done.series).series
    assert (series.names, series.times.tolist()) == (("weir", "mill"), [-60, 0, 60, 120, 180])
    np.testing.assert_equal(series.values[:, 0], [-1.5, 2.0, 2.5, np.nan, 3.0])
    np.testing.assert_equal(series.values[:, 1], [np.nan, 1e-6, np.nan, np.nan, np.nan])
    weir = read_sensors(done.sensors).sensors_of(series)[0]
    assert (weir.lat, weir.lon, weir.onset, weir.clear) == (47.6, -11.5, 2.4, 1.9)


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", " =a", "a;=b", 'a,"b"', "a'); --"])
def test_no_name_becomes_a_formula_and_both_files_still_agree(file, name):
    store_readings(file, [replace(WEIR, name=name, unit=name)], [(0, name, 1), (60, name, 2)])
    done = exported(file)
    header = next(csv.reader(done.series.read_text().splitlines()))
    _, row = csv.reader(done.sensors.read_text().splitlines())
    for cell in (header[1], row[0], row[-1]):
        assert not any(part.strip().startswith(tuple("=+-@")) for part in cell.split(";"))
    [sensor] = read_sensors(done.sensors).sensors_of(read_series(done.series).series)
    assert sensor.id.replace("'", "").strip() == name.replace("'", "").strip()


def test_readings_in_two_units_never_mix(file):
    store_readings(file, [WEIR], [(0, "weir", 1)])
    with pytest.raises(InputError, match="in 'm', not 'ft'"):
        store_readings(file, [replace(WEIR, unit="ft")], [])


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ("PRAGMA user_version = 2", "version 2"),
        ("PRAGMA application_id = 0", "not a gateway's"),
        ("DELETE FROM readings", "no readings yet"),
    ],
)
def test_a_file_that_cannot_be_exported_says_why(file, change, problem):
    store_readings(file, [WEIR], [(0, "weir", 1)])
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute(change)
    with pytest.raises(InputError, match=problem):
        exported(file)


def test_another_kind_of_file_is_refused_and_left_alone(file):
    file.write_text("time,weir\n" * 100)
    with pytest.raises(InputError, match="not a database"):
        store_readings(file, [WEIR], [])
    assert file.read_text() == "time,weir\n" * 100
