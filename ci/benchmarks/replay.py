"""The demo, timed as a user would: the whole command."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from ci.benchmarks import Figure
from foreshock.quakes.record import read_record
from foreshock_codegen.cache import cache_root


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "tools").symlink_to(cache_root() / "tools")
        yield Figure("demo, first run", _demo_s(folder, "renode"), None, None, "s", "under 120")
        yield Figure("demo, again", _demo_s(folder, "renode"), None, None, "s")
        _demo_s(folder, "sim")
        record = read_record(folder / "synthetic-record")
        speed = (record.end - record.start) / _demo_s(folder, "sim")
        yield Figure("demo on the simulator", speed, None, None, "times real time", "10 or more")


def _demo_s(folder: Path, emulator: str) -> float:
    """With the tools installed, and every build cache in `folder`."""
    caches = ("FORESHOCK_CACHE", "MPLCONFIGDIR")
    command = [sys.executable, "-m", "foreshock", "demo", "--on", emulator, "--out", str(folder)]
    began = time.monotonic()
    environment = os.environ | dict.fromkeys(caches, str(folder))
    subprocess.run(command, env=environment, capture_output=True, check=True)
    return time.monotonic() - began
