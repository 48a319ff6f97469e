"""Compile a model to the source files of a target.

The file `zones.EXT` comes from `templates/TARGET/zones.EXT.j2`, which may include a reader for the
kind of plan, or else from `templates/TARGET/KIND.EXT.j2`. A template sees `plan`, `kind` ("exact"
or "budget"), `labels`, `model_hash`, `timed` and the filters of `render.py`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from foreshock_codegen.errors import InputError
from foreshock_codegen.zones.budget import plan_budget
from foreshock_codegen.zones.model import Model
from foreshock_codegen.zones.normal import normalise
from foreshock_codegen.zones.render import environment

TARGETS = {
    "c": ("zones.h", "zones.c"),
    "c-mcu": ("zones.h", "zones.c"),
    "python": ("zones.py",),
    "lua": ("zones.lua",),
    "js": ("zones.mjs",),
    "java": ("Zones.java",),
    "sql": ("zones.sql",),
}
"""The files that each target consists of."""

BOARD_BUDGET = 0.10
_LEAST_BUDGET = 0.001


@dataclass(frozen=True)
class Router:
    target: str
    files: dict[str, str]
    """Source text by file name."""
    labels: tuple[str, ...]
    """Sorted. A label's index is its id in the generated code."""
    table: bytes
    """The bytes of `fs_zones_table`. The code of any router reads the table of any other."""
    model_hash: str
    worst_case_steps: int
    """The most splits, boxes and edges that one position can be tested against."""
    excess: dict[str, float]
    """By label, a bound on the area that wrongly gets it, as a share of its true area."""

    @property
    def size(self) -> int:
        """Of the table, in bytes."""
        return len(self.table)


def compile_router(
    model: Model,
    target: str = "c",
    max_false_positive: float | None = None,
    max_bytes: int | None = None,
) -> Router:
    """Generate code that misses no label, and keeps each label's excess within the share given."""
    _check_request(target, max_false_positive)
    plan = plan_budget(normalise(model), max_false_positive, max_bytes)
    identity = plan.model_hash
    context = {"plan": plan, "labels": plan.labels, "model_hash": identity, "timed": plan.timed}
    return Router(
        target=target,
        files=render_files(target, "budget", context),
        labels=plan.labels,
        table=plan.table,
        model_hash=identity,
        worst_case_steps=plan.worst_case_steps,
        excess=plan.excess,
    )


def render_files(target: str, kind: str, context: Mapping[str, Any]) -> dict[str, str]:
    files = {}
    for name in TARGETS[target]:
        choices = [f"{target}/{name}.j2", f"{target}/{kind}.{name.partition('.')[2]}.j2"]
        files[name] = environment().select_template(choices).render(context, kind=kind)
    return files


def _check_request(target: str, budget: float | None) -> None:
    if target not in TARGETS:
        raise InputError(
            f"there is no target {target!r}", remedy=f"Use one of {', '.join(TARGETS)}."
        )
    if budget is not None and not _LEAST_BUDGET <= budget <= 1:
        raise InputError(
            f"{budget!r} is out of range",
            place="max_false_positive",
            remedy=f"Give a share from {_LEAST_BUDGET} to 1, such as 0.1 for 10%.",
        )
