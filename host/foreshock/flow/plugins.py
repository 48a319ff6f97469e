"""Blocks and packet types from outside the package."""

import hashlib
import re
import sys
import traceback
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from foreshock.flow.block import Block
from foreshock_codegen.errors import ForeshockError, InputError
from foreshock_codegen.files import read_text

PACKET_GROUP = "foreshock.packets"


@cache
def load_packet_types() -> None:
    """Importing a packet type registers it, which must precede reading any from a store."""
    for entry in entry_points(group=PACKET_GROUP):
        try:
            entry.load()
        except Exception as error:
            plug_in = f"the packet type {entry.name!r} ({entry.value})"
            raise ForeshockError(f"{plug_in} failed to load: {error}") from error


def kinds_in(file: Path) -> dict[str, type[Block]]:
    """The public blocks that a Python file defines; the class RunningMean is running_mean."""
    module = _import(file.resolve())
    return {
        re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower(): member
        for name, member in vars(module).items()
        if isinstance(member, type)
        and issubclass(member, Block)
        and member.__module__ == module.__name__
        and not name.startswith("_")
    }


@cache
def _import(file: Path) -> ModuleType:
    """Once a process, so that the blocks keep their classes, and so their state, across edits."""
    source = read_text(file)
    # The plain name outlasts a move of the folder; the prefix keeps json.py from hiding json.
    name = "foreshock_plugin_" + re.sub(r"\W", "_", file.stem)
    if name in sys.modules:
        name += "_" + hashlib.sha256(bytes(file)).hexdigest()[:8]
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    try:
        exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file)]
        raise InputError(
            f"the plug-in failed to load ({type(error).__name__}: {error})",
            file=file,
            place=f"line {lines[-1]}" if lines else None,
        ) from error
    return module
