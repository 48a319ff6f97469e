"""Generated code that runs in a process of its own: Python, MicroPython, Lua, Node.js, Java."""

import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import numpy as np

from foreshock.routing.answers import Answers
from foreshock.tools.programs import JAVA, LUA, MICROPYTHON, NODE
from foreshock_codegen.cache import cached_folder, digest
from foreshock_codegen.errors import ForeshockError
from foreshock_codegen.files.batch import Floats
from foreshock_codegen.native import write_sources
from foreshock_codegen.zones import Router

_DRIVERS = {"python": "driver.py", "lua": "driver.lua", "js": "driver.mjs", "java": "Driver.java"}
_MICROPYTHON_HEAP = "heapsize=512M"


@dataclass(frozen=True)
class Process:
    """Starts `command` in `folder` for each batch, so nothing is ever left running."""

    command: Sequence[str]
    folder: Path

    def __call__(self, lat: Floats, lon: Floats, time: Floats) -> Answers:
        points = np.column_stack([lat, lon, time]).astype("<f8").tobytes()
        lines = _run(self.command, self.folder, points).splitlines()
        if len(lines) != len(lat):
            raise ForeshockError(f"{self.command[0]} answered {len(lines)} of {len(lat)} points")
        return Answers.from_rows(map(int, line.split()) for line in lines)


def in_own_process(router: Router, runtime: str) -> Process:
    driver = _DRIVERS[router.target]
    sources = router.files | {driver: (files(__package__) / "drivers" / driver).read_text()}
    timed = ["timed"] if router.timed else []
    if runtime == "java":
        return _java(sources, timed)
    folder = cached_folder(
        "routers", digest(sources.values()), lambda to: write_sources(sources, to)
    )
    return Process([*_interpreter(runtime), driver, *timed], folder)


def _interpreter(runtime: str) -> Sequence[str]:
    if runtime == "python":
        return sys.executable, "-E", "-S"  # Without site-packages, as the target promises.
    if runtime == "micropython":
        return *MICROPYTHON.require().command, "-X", _MICROPYTHON_HEAP
    return {"lua": LUA, "js": NODE}[runtime].require().command


def _java(sources: dict[str, str], arguments: Sequence[str]) -> Process:
    javac = Path(JAVA.require().command[0]).resolve()

    def build(folder: Path) -> None:
        write_sources(sources, folder)
        _run([os.fspath(javac), *sources], folder)

    folder = cached_folder("routers", digest([os.fspath(javac), *sources.values()]), build)
    return Process([os.fspath(javac.with_name("java")), "-cp", ".", "Driver", *arguments], folder)


def _run(command: Sequence[str], folder: Path, given: bytes = b"") -> bytes:
    done = subprocess.run(command, cwd=folder, input=given, capture_output=True, check=False)
    if done.returncode != 0:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()[-2000:]
        raise ForeshockError(f"{command[0]} failed in {folder}:\n{said}")
    return done.stdout
