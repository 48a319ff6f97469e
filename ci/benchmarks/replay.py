"""The demo, timed as a user would: the whole command."""

import os
import re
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
        yield Figure("demo, first run", _demo(folder, "renode")[0], None, None, "s", "under 120")
        yield Figure("demo, again", _demo(folder, "renode")[0], None, None, "s")
        _demo(folder, "sim")
        record = read_record(folder / "synthetic-record")
        for part, seconds in zip(("whole command", "run alone"), _demo(folder, "sim"), strict=True):
            speed = (record.end - record.start) / seconds
            name = f"demo on the simulator, {part}"
            yield Figure(name, speed, None, None, "times real time", "10 or more")


def _demo(folder: Path, emulator: str) -> tuple[float, float]:
    """Seconds in all, and while the nodes ran. Every build cache is in `folder`."""
    caches = ("FORESHOCK_CACHE", "MPLCONFIGDIR")
    command = [sys.executable, "-m", "foreshock", "demo", "--on", emulator, "--out", str(folder)]
    began = time.monotonic()
    environment = os.environ | dict.fromkeys(caches, str(folder))
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    [running_s] = re.findall(r"time\s+took\s+([\d.]+)", done.stdout)
    return time.monotonic() - began, float(running_s)
