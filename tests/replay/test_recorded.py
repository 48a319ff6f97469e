"""The main job, on real records, through the command line."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from datetime import datetime

import pytest
from pyproj import Geod

from tests.support import foreshock


@pytest.fixture
def records(shared_data):
    return shared_data / "quakes" / "waveforms"


def replay(record, on, folder):
    """From a copy that holds no answers."""
    bare = folder / "record"
    if not bare.exists():
        bare.mkdir()
        for file in (*record.glob("*.mseed"), record / "stations.csv"):
            (bare / file.name).symlink_to(file)
    done = foreshock("replay", bare, "--on", on, "--json", cwd=folder)
    assert "Problem" not in done.stderr
    assert ("in Renode" in done.stderr) == (on == "renode")
    return [json.loads(line) for line in done.stdout.splitlines()]


def assert_found(events, record, km, seconds):
    truth = json.loads((record / "event.json").read_text())
    [event] = [event for event in events if event["mag"] > truth["mag"] - 1.5]
    assert (
        Geod(ellps="WGS84").inv(event["lon"], event["lat"], truth["lon"], truth["lat"])[2]
        < 1e3 * km
    )
    late = datetime.fromisoformat(event["time"]) - datetime.fromisoformat(truth["time"])
    assert abs(late.total_seconds()) < seconds
    assert event["mag"] == pytest.approx(truth["mag"], abs=0.5)
    return event


@contextmanager
def loaded_host():
    spin = [sys.executable, "-c", "import time\nwhile time.process_time() < 300: pass"]
    with ExitStack() as stack:
        for _ in range(min(os.cpu_count(), 8)):
            stack.callback(stack.enter_context(subprocess.Popen(spin)).kill)
        yield


@pytest.mark.parametrize("on", ["sim", pytest.param("renode", marks=pytest.mark.renode)])
def test_ridgecrest_is_found_and_significant(records, on, tmp_path):
    record = records / "ridgecrest2019"
    event = assert_found(replay(record, on, tmp_path), record, km=5, seconds=2)
    assert event["stations"] == 10
    assert event["significant"]


@pytest.mark.parametrize("on", ["sim", pytest.param("renode", marks=pytest.mark.renode)])
def test_the_quiet_record_yields_no_event(records, on, tmp_path):
    assert replay(records / "openeew_quiet", on, tmp_path) == []


def test_a_moderate_earthquake_on_cheap_sensors_is_found_and_not_significant(records, tmp_path):
    record = records / "openeew_m5.3_2020"
    assert not assert_found(replay(record, "sim", tmp_path), record, km=10, seconds=3)[
        "significant"
    ]


def test_a_loaded_host_changes_no_answer(records, tmp_path):
    idle = replay(records / "ridgecrest2019", "sim", tmp_path)
    with loaded_host():
        assert replay(records / "ridgecrest2019", "sim", tmp_path) == idle
