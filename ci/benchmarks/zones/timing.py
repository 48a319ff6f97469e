import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from foreshock_codegen import native
from foreshock_codegen.zones import Router

Answer = TypeVar("Answer")


def ns_a_point(run: Callable[[], Answer], points: int, repeats: int) -> tuple[float, Answer]:
    """The least CPU time of this thread, and what `run` gave."""
    times = []
    for _ in range(repeats):
        began = time.thread_time_ns()
        answer = run()
        times.append(time.thread_time_ns() - began)
    return min(times) / points, answer


def load_peer(name: str, declarations: str) -> native.Library:
    """A C file of this folder, built as our own router is."""
    source = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return native.load_library({name: source}, declarations, ["-lm"])


def check_agreement(peer: str, ours: ArrayLike, theirs: ArrayLike) -> None:
    if differing := np.count_nonzero(np.not_equal(ours, theirs)):
        raise SystemExit(f"{peer} and the router differ on {differing} points")


def table_mb(router: Router) -> float:
    """Of every table in the C source, those that only the batch call reads included."""
    tables = re.findall(r"static const (int32_t|double) \w+\[(\d+)\]", router.files["zones.c"])
    return sum(int(length) * (8 if kind == "double" else 4) for kind, length in tables) / 1e6
