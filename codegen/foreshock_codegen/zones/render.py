"""The Jinja environment of the targets, and how each language spells a user's text."""

import base64
import json
from collections.abc import Callable, Iterable
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

# Anything else in a label is escaped, so it can't end a string, a comment or a <script>.
_HARMLESS = frozenset(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789 _-.,:;()+=!@#"
)
_LINE_WIDTH = 92


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(
        c_comment=c_comment,
        c_string=c_string,
        java_string=java_string,
        js_string=js_string,
        lua_string=lua_string,
        python_string=python_string,
        sql_string=sql_string,
        base64_lines=base64_lines,
        number_lines=number_lines,
    )
    return templates


def c_comment(text: str) -> str:
    """A JSON string in ASCII that can't open or close a comment, or form a trigraph."""
    return json.dumps(text).replace("*", r"\u002a").replace("?", r"\u003f")


def c_string(text: str) -> str:
    """UTF-8, in octal: a hexadecimal escape would swallow the digits after it."""
    return _quoted(text, lambda c: "".join(f"\\{byte:03o}" for byte in c.encode()))


def lua_string(text: str) -> str:
    return _quoted(text, lambda c: "".join(f"\\{byte:03d}" for byte in c.encode()))


def python_string(text: str) -> str:
    return _quoted(text, _code_point)


def js_string(text: str) -> str:
    return _quoted(text, _utf16)


def java_string(text: str) -> str:
    """Java expands \\u before it parses, so a quote or a newline must be in octal."""
    return _quoted(text, lambda c: f"\\{ord(c):03o}" if c.isascii() else _utf16(c))


def sql_string(text: str) -> str:
    """An escape string means the same whatever `standard_conforming_strings` says."""
    return "E" + _quoted(text, _code_point, quote="'")


def base64_lines(data: bytes) -> list[str]:
    """Each line decodes on its own."""
    step = _LINE_WIDTH // 4 * 3
    return [base64.b64encode(data[at : at + step]).decode() for at in range(0, len(data), step)]


def number_lines(numbers: Iterable[float]) -> list[str]:
    """Lines that each end in a comma. A float is written so that it reads back the same."""
    lines = [""]
    for word in map(str, numbers):
        if len(lines[-1]) + len(word) >= _LINE_WIDTH:
            lines.append("")
        lines[-1] += f"{word}, "
    return [line.rstrip() for line in lines if line]


def _quoted(text: str, escape: Callable[[str], str], quote: str = '"') -> str:
    return quote + "".join(c if c in _HARMLESS else escape(c) for c in text) + quote


def _code_point(character: str) -> str:
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def _utf16(character: str) -> str:
    units = character.encode("utf-16-be").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in units)
