"""One reader per format, for files as people save them. Every refusal is an `InputError`."""

from importlib import import_module
from typing import TYPE_CHECKING

from foreshock_codegen.files.documents import read_json, read_toml
from foreshock_codegen.files.positions import check_position
from foreshock_codegen.files.rows import Row
from foreshock_codegen.files.table import read_table
from foreshock_codegen.files.text import read_text

if TYPE_CHECKING:
    from foreshock_codegen.files.settings import Settings, validate
else:

    def __getattr__(name: str) -> object:
        """Load pydantic only for those who use it: it takes longer than all the rest."""
        if name in ("Settings", "validate"):
            return getattr(import_module(f"{__name__}.settings"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Row",
    "Settings",
    "check_position",
    "read_json",
    "read_table",
    "read_text",
    "read_toml",
    "validate",
]
