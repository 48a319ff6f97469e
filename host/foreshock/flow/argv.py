"""Where a packet's text may stand among a program's arguments."""

import re
from collections.abc import Callable, Sequence
from pathlib import PurePath

from foreshock_codegen.errors import InputError

_VERSION = r"(-?\d[\w.-]*)?(\.exe)?"
_INTERPRETER = re.compile(
    r"((a|ba|rba|da|z|k|mk|c|tc|fi|ya|pw|tcl|wi)?sh|powershell|cmd|i?python|pypy|perl|ruby|php"
    r"|node(js)?|deno|bun|lua(jit)?|r(script)?|julia|java|guile|expect|osascript|[gmn]?awk|g?sed"
    rf"|psql|mysql|mariadb|sqlite|duckdb|gnuplot){_VERSION}",
    re.IGNORECASE,
)
_WRAPPER = re.compile(
    r"env|sudo|doas|su|runuser|pkexec|ssh|rsh|xargs|parallel|find|nice|ionice|nohup|setsid|time"
    r"|timeout|stdbuf|taskset|chrt|chroot|unshare|nsenter|setpriv|flock|watch|script|at|batch"
    r"|strace|gdb|busybox|toybox|systemd-run|docker|podman|kubectl|tmux|screen|make|git"
    r"|npm|npx|uvx?|pipx|conda|(micro)?mamba",
    re.IGNORECASE,
)


def is_interpreter(program: str) -> bool:
    return bool(_INTERPRETER.fullmatch(PurePath(program).name))


def runs_code(program: str) -> InputError:
    return InputError(
        f"{program!r} could run a packet's text as code",
        remedy="Name an executable script of your own as the program.",
    )


def check_argv(argv: Sequence[str], is_from_packet: Callable[[str], object]) -> None:
    """Goes by the program and not by its options, of which no list would be complete."""
    first = next((index for index, each in enumerate(argv) if is_from_packet(each)), None)
    if first is None:
        return
    if first == 0:
        raise InputError("a packet may not choose the program", remedy="Name it in the flow.")
    if _WRAPPER.fullmatch(PurePath(argv[0]).name):
        raise runs_code(argv[0])
    # Not only the program: an unknown wrapper may be given a known interpreter.
    if interpreter := next(filter(is_interpreter, argv[:first]), None):
        raise runs_code(interpreter)
