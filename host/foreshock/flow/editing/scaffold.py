"""The first draft of a user's block, and its test."""

import keyword
import re
from pathlib import Path

from jinja2 import Environment, PackageLoader

from foreshock.flow.registry import Registry
from foreshock_codegen.errors import InputError

_USED_BY_THE_DRAFT = {"dict", "float", "str", "function_block"}


def new_block(name: str, folder: Path) -> list[Path]:
    """Write NAME.py and test_NAME.py, overwriting nothing."""
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", name):
        remedy = "Use small letters, digits and _, starting with a letter."
        raise InputError(f"{name!r} cannot name a kind of block", remedy=remedy)
    if keyword.iskeyword(name) or name in _USED_BY_THE_DRAFT or name in Registry().names():
        raise InputError(f"the name {name!r} is taken", remedy="Choose another.")
    files = {folder / f"{name}.py": "block.py.j2", folder / f"test_{name}.py": "test_block.py.j2"}
    for file in files:
        if file.exists():
            raise InputError("exists already", file=file, remedy="Choose another name.")
    templates = Environment(loader=PackageLoader(__package__), keep_trailing_newline=True)
    folder.mkdir(parents=True, exist_ok=True)
    for file, template in files.items():
        file.write_text(templates.get_template(template).render(name=name), encoding="utf-8")
    return list(files)
