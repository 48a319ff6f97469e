"""Commands with ${field} holes. Whatever fills a hole cannot change the shape of a command."""

import hashlib
import re
from collections.abc import Callable, Mapping
from typing import Any

from foreshock.flow.argv import check_argv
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
# The only parameters that take any text, so that one of a new kind of block is safe by default.
_TAKES_TEXT = ("caption", "label", "text")


def check_template(template: str) -> None:
    """Refuse what would never parse, and holes through which a packet could choose code."""
    for command in _with_params(_marked(template)):
        fixed = [*command.params, command.params.get("kind"), getattr(command, "kind", None)]
        fixed += [value for key, value in command.params.items() if key.endswith("_env")]
        if _MARK in repr(fixed) or (command.name is None and _MARK in str(command)):
            raise InputError(
                "a packet may not choose a kind, a key, an environment variable "
                "or a setting of the flow",
                remedy="Keep ${...} to the names of blocks and the values of parameters.",
            )
        check_argv(_argv(command.params), lambda argument: _MARK in argument)


def fill(template: str, record: object) -> str:
    """Raises InputError if more than a number or a safe name would go where it is not data."""
    commands = _fill(template, record, write_value)
    versions = (commands, _fill(template, record, _write_safely), _marked(template))
    for given, safe, marked in zip(*map(_with_params, versions), strict=True):
        for key, value in given.params.items():
            if key not in _TAKES_TEXT and value != safe.params[key]:
                raise InputError(
                    f"a packet may give {key!r} only a number, or letters, digits and _",
                    remedy='Put the hole in quotes, "${...}", to have a safe name made of it.',
                )
        _check_no_option(_argv(given.params), _argv(marked.params))
    return commands


def _fill(template: str, record: object, write_whole: Callable[[object], str]) -> str:
    """A hole that is a whole value gets the field, by `write_whole`. Any other gets a safe name."""

    def inside_text(hole: re.Match[str]) -> str:
        value = _field(record, hole[0])
        return str(value) if isinstance(value, int | float) else safe_name(value)

    def filled(part: re.Match[str]) -> str:
        if part["text"]:
            return re.sub(_HOLE, inside_text, part["text"])
        if part["value"]:
            return part["lead"] + write_whole(_field(record, part["value"]))
        return safe_name(_field(record, part["name"])) if part["name"] else ""

    return _PART.sub(filled, template)


def safe_name(value: object) -> str:
    """Letters, digits and _ only. A hash keeps apart the values that had to be changed."""
    text = str(value)
    name = re.sub(r"[^A-Za-z0-9_]", "_", text)[:_LONGEST_NAME]
    if name and name == text:
        return name
    return f"{name}_{hashlib.sha256(text.encode(errors='surrogatepass')).hexdigest()[:8]}"


def _write_safely(value: object) -> str:
    return write_value(value if isinstance(value, int | float) else safe_name(value))


def _with_params(commands: str) -> list[Add | Replace | Set]:
    return [command for command in parse(commands) if isinstance(command, Add | Replace | Set)]


def _argv(params: Mapping[str, Any]) -> list[str]:
    argv = params.get("argv", [])
    return [str(each) for each in (argv if isinstance(argv, list) else [argv])]


def _check_no_option(argv: list[str], marked: list[str]) -> None:
    for argument, written in zip(argv, marked, strict=True):
        if written == "--":
            return
        if written.startswith(_MARK) and argument.startswith("-"):
            remedy = 'Put "--" before it in argv.'
            raise InputError(f"{argument!r} would pass for an option", remedy=remedy)


def _marked(template: str) -> str:
    return re.sub(_HOLE, _MARK, _PART.sub(_blank_value, template))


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
