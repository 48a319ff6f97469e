"""Commands with ${field} holes. Whatever fills a hole cannot change the shape of a command."""

import hashlib
import re
from collections.abc import Mapping

from foreshock.flow.editing.commands import Add, Replace, Set
from foreshock.flow.editing.parsing import parse
from foreshock.flow.editing.values import STRING, write_value
from foreshock_codegen.errors import InputError

_HOLE = r"\$\{[\w.]+\}"
_PART = re.compile(
    rf"(?P<comment>#.*)|(?P<text>{STRING})"
    rf"|(?P<lead>[=,\[]\s*)(?P<value>{_HOLE})(?=[\s,;\]}}]|\Z)(?!\s*=)|(?P<name>{_HOLE})"
)
_LONGEST_NAME = 48
_MARK = "Z0hole0Z"


def check_template(template: str) -> None:
    """Refuse what would never parse, and holes through which a packet could choose code."""
    for command in parse(re.sub(_HOLE, _MARK, _PART.sub(_blank_value, template))):
        if not isinstance(command, Add | Replace | Set):
            continue
        fixed = [*command.params, command.params.get("kind"), getattr(command, "kind", None)]
        if _MARK in repr(fixed) or (command.name is None and _MARK in str(command)):
            raise InputError(
                "a packet may not choose a kind, a key or a setting of the flow",
                remedy="Keep ${...} to the names of blocks and the values of parameters.",
            )


def fill(template: str, record: object) -> str:
    """A hole that is a whole value gets the field, quoted. Any other gets a safe name."""

    def inside_text(hole: re.Match[str]) -> str:
        value = _field(record, hole[0])
        return str(value) if isinstance(value, int | float) else safe_name(value)

    def filled(part: re.Match[str]) -> str:
        if part["text"]:
            return re.sub(_HOLE, inside_text, part["text"])
        if part["value"]:
            return part["lead"] + write_value(_field(record, part["value"]))
        return safe_name(_field(record, part["name"])) if part["name"] else ""

    return _PART.sub(filled, template)


def safe_name(value: object) -> str:
    """Letters, digits and _ only. A hash keeps apart the values that had to be changed."""
    text = str(value)
    name = re.sub(r"[^A-Za-z0-9_]", "_", text)[:_LONGEST_NAME]
    if name and name == text:
        return name
    return f"{name}_{hashlib.sha256(text.encode(errors='surrogatepass')).hexdigest()[:8]}"


def _blank_value(part: re.Match[str]) -> str:
    return f'{part["lead"]}"{_MARK}"' if part["value"] else part[0]


def _field(record: object, hole: str) -> object:
    value = record
    for key in hole[2:-1].split("."):
        if isinstance(value, Mapping):
            value = value.get(key)
        else:
            value = None if key.startswith("_") else getattr(value, key, None)
        if value is None:
            raise InputError(f"the packet has nothing for {hole}")
    return value
