"""Compile a model to the source files of a target.

Each file comes from `templates/TARGET/FILE.j2`, which includes the reader for the kind of plan. A
template sees `plan`, `kind` ("exact" or "budget"), `labels`, `model_hash`, `timed` and the filters
of `render.py`.
"""

from dataclasses import dataclass, field
from pathlib import Path

from foreshock_codegen.errors import InputError
from foreshock_codegen.native import write_sources
from foreshock_codegen.zones.budget import BudgetPlan, plan_budget
from foreshock_codegen.zones.exact import HOST_ALLOWANCE, SMALL_ALLOWANCE, ExactPlan, plan_exact
from foreshock_codegen.zones.model import Model
from foreshock_codegen.zones.normal import Normal, normalise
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
    plan: ExactPlan | BudgetPlan = field(repr=False, compare=False)
    files: dict[str, str] = field(repr=False)
    """Source text by file name."""

    @property
    def labels(self) -> tuple[str, ...]:
        """Sorted. A label's index is its id in the generated code."""
        return self.plan.labels

    @property
    def model_hash(self) -> str:
        return self.plan.model_hash

    @property
    def timed(self) -> bool:
        """Whether the generated calls take a time."""
        return self.plan.timed

    @property
    def exact(self) -> bool:
        """Never on a board, whose positions are rounded to a centimetre."""
        return isinstance(self.plan, ExactPlan)

    @property
    def size(self) -> int:
        """Of the tables, in bytes."""
        return self.plan.size

    @property
    def worst_case_steps(self) -> int:
        """The most tests that one position can meet."""
        return self.plan.worst_case_steps

    @property
    def excess(self) -> dict[str, float]:
        """By label, a bound on the area that wrongly gets it, as a share of its true area."""
        if isinstance(self.plan, ExactPlan):
            return dict.fromkeys(self.labels, 0.0)
        return self.plan.excess

    @property
    def table(self) -> bytes:
        """The bytes of `fs_zones_table`, which a board can swap for those of another model."""
        if isinstance(self.plan, ExactPlan):
            raise InputError("an exact router has no table to swap", remedy="Compile for 'c-mcu'.")
        return self.plan.table

    def write(self, folder: Path) -> list[Path]:
        """Write the source files and, for a board, the table alone as `zones.bin`."""
        write_sources(self.files, folder)
        paths = [folder / name for name in self.files]
        if self.target == "c-mcu":
            paths.append(folder / "zones.bin")
            paths[-1].write_bytes(self.table)
        return paths


def compile_router(
    model: Model,
    target: str = "c",
    max_false_positive: float | None = None,
    max_bytes: int | None = None,
) -> Router:
    """Generate code that misses no label: exact, or with each label's excess within the share."""
    _check_request(target, max_false_positive)
    normal = normalise(model)
    if target == "sql" and any("\0" in label for label in normal.labels):
        raise InputError("PostgreSQL can't hold a label with a NUL in it", remedy="Rename it.")
    if max_false_positive is not None or target == "c-mcu":
        return render_router(plan_budget(normal, max_false_positive, max_bytes), target)
    allowance = HOST_ALLOWANCE if target == "c" else SMALL_ALLOWANCE
    return render_router(_fit_exactly(normal, allowance, max_bytes), target)


def render_router(plan: ExactPlan | BudgetPlan, target: str) -> Router:
    """One plan can serve several targets."""
    kind = "exact" if isinstance(plan, ExactPlan) else "budget"
    facts = {"labels": plan.labels, "model_hash": plan.model_hash, "timed": plan.timed}
    files = {
        name: environment().get_template(f"{target}/{name}.j2").render(facts, plan=plan, kind=kind)
        for name in TARGETS[target]
    }
    return Router(target, plan, files)


def _fit_exactly(normal: Normal, allowance: int, max_bytes: int | None) -> ExactPlan:
    if max_bytes is None:
        return plan_exact(normal, allowance)
    # The planner may overshoot its allowance a little.
    for share in (1, 0.8, 0):
        plan = plan_exact(normal, int(share * min(allowance, max_bytes)))
        if plan.size <= max_bytes:
            return plan
    raise InputError(
        f"exact tables need {plan.size} bytes, more than {max_bytes}",
        place="max_bytes",
        remedy=f"Allow {plan.size} bytes, or a share of false positives such as {BOARD_BUDGET}.",
    )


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
