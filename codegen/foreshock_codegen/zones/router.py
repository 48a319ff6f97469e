"""Compile a model to the source files of a target."""

import json
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from foreshock_codegen.errors import InputError
from foreshock_codegen.zones.model import Model, check_model, model_hash
from foreshock_codegen.zones.planner import plan
from foreshock_codegen.zones.table import MAGIC, MAX_LABELS, VERSION, encode_table

_TARGET_FILES = {"c-mcu": ("zones.h", "zones.c")}
_LEAST_BUDGET = 0.001


@dataclass(frozen=True)
class Router:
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


def compile_router(model: Model, target: str = "c-mcu", max_false_positive: float = 0.10) -> Router:
    """Generate code that misses no label, and keeps each label's excess within the share given."""
    _check_request(model, target, max_false_positive)
    covers = plan(model, max_false_positive)
    identity = model_hash(model)
    table = encode_table(covers, identity)
    context = {
        "covers": covers,
        "table": table,
        "model_hash": identity,
        "magic": int.from_bytes(MAGIC, "little"),
        "version": VERSION,
    }
    return Router(
        files={name: _render(f"{target}/{name}.j2", context) for name in _TARGET_FILES[target]},
        labels=tuple(cover.label for cover in covers),
        table=table.data,
        model_hash=identity,
        worst_case_steps=table.worst_case_steps,
        excess={cover.label: cover.excess for cover in covers},
    )


def _check_request(model: Model, target: str, budget: float) -> None:
    check_model(model)
    if target not in _TARGET_FILES:
        raise InputError(
            f"there is no target {target!r}", remedy=f"Use {' or '.join(_TARGET_FILES)}."
        )
    if not _LEAST_BUDGET <= budget <= 1:
        raise InputError(
            f"{budget!r} is out of range",
            place="max_false_positive",
            remedy=f"Give a share from {_LEAST_BUDGET} to 1, such as 0.1 for 10%.",
        )
    if len({label for label, _ in model.rules()}) > MAX_LABELS:
        raise InputError(f"there are more than {MAX_LABELS} labels", remedy="Split the model.")


def _render(template: str, context: dict[str, object]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["c_comment"] = _c_comment
    return environment.get_template(template).render(context)


def _c_comment(text: str) -> str:
    """A JSON string in ASCII that can't open or close a comment, or form a trigraph."""
    return json.dumps(text).replace("*", r"\u002a").replace("?", r"\u003f")
