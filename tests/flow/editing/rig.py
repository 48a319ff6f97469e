"""Flow files for tests, and a way to wait for a running one."""

import time
from pathlib import Path

from foreshock.flow.editing.forms import from_script, to_toml

PLUG_IN = Path(__file__).with_name("plug_in.py")


def write_flow(folder, commands):
    file = folder / "flow.toml"
    file.write_text(to_toml(from_script(f"set plugins=['{PLUG_IN}']\n{commands}")))
    return file


def until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result
