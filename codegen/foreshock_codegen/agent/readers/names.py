"""Sensors' names as they were before an export made them safe for spreadsheets."""

import re

from foreshock_codegen.files.writing import inert

_OPENING_APOSTROPHE = re.compile(r"(?:^|(?<=[;\t\r\n]))'(?!')")


def unguarded(name: str) -> str:
    """Without the apostrophes that `inert` would put back. Any other is part of the name."""
    # From the right, since one guard can hide the formula that called for another.
    for found in reversed(list(_OPENING_APOSTROPHE.finditer(name))):
        if inert(rest := name[found.end() :]).startswith("'"):
            name = name[: found.start()] + rest
    return name
