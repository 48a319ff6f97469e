"""How messages quote what a user wrote."""

import json
import re
from collections.abc import Iterable, Mapping

_LONGEST_QUOTE = 60
_LONGEST_LIST = 30


def show(value: object) -> str:
    """A value as TOML or JSON spell it, short and on one line."""
    if isinstance(value, str):
        return _quote(value if len(value) <= _LONGEST_QUOTE else value[:_LONGEST_QUOTE] + "...")
    if isinstance(value, bool) or value is None:
        return json.dumps(value)
    if isinstance(value, Mapping):
        return "a table"
    if isinstance(value, list | tuple):
        return "a list"
    return str(value)[:_LONGEST_QUOTE]


def printable(text: str) -> str:
    """A name from a file or the network must not drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def listed(words: Iterable[str], conjunction: str) -> str:
    """`a, b or c`, without repeats."""
    *first, last = dict.fromkeys(words)
    if len(first) > _LONGEST_LIST:
        first, last = first[:_LONGEST_LIST], f"{len(first) + 1 - _LONGEST_LIST} more"
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def spell_key(path: Iterable[str | int], within: str = "") -> str:
    """`nodes."north ridge".zones[0]`."""
    key = within
    for step in path:
        if isinstance(step, int):
            key += f"[{step}]"
        else:
            key = join_keys(key, step if re.fullmatch(r"[A-Za-z0-9_-]+", step) else _quote(step))
    return key


def join_keys(outer: str, inner: str) -> str:
    dot = "." if outer and inner and not inner.startswith("[") else ""
    return outer + dot + inner


def _quote(text: str) -> str:
    """Escapes make invisible characters visible, and keep control codes from the terminal."""
    return json.dumps(text, ensure_ascii=not text.isprintable())
