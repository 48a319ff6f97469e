"""From pydantic's errors to a user's mistakes, by walking the schema beside them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import ErrorDetails

from foreshock_codegen.errors import InputError
from foreshock_codegen.files import advice
from foreshock_codegen.files.headers import means
from foreshock_codegen.files.shapes import Field, Shape
from foreshock_codegen.files.wording import spell_key

_Errors = Sequence[ErrorDetails]  # Each `loc` is relative to the shape that comes with them.
_UNKNOWN_KEY = ("extra_forbidden", "unexpected_keyword_argument")


@dataclass(frozen=True)
class Mistake:
    key: str
    error: InputError


def explain(errors: _Errors, shape: Shape, key: str) -> Iterator[Mistake]:
    for error in errors:
        if not error["loc"] and not _is_side_effect(error):
            yield _explain_value(error, shape, key)
    groups = _by_first_step(errors)
    if shape.kind == "tagged-union":
        for tag, group in groups.items():
            yield from explain(group, shape.tagged().get(tag, shape.unknown()), key)
    elif shape.kind == "union" and groups:
        yield from _explain_union(list(groups.values()), shape, key)
    else:
        yield from _explain_children(groups, shape, key)


def booleans_as_numbers(data: Any, shape: Shape, key: str) -> Iterator[Mistake]:
    """Pydantic reads true as 1. Its strict mode doesn't, but also refuses a list for a tuple."""
    for path, value in _booleans(data, ()):
        shapes = _shapes_at(path, data, shape)
        if any(map(_takes_numbers, shapes)) and not any(map(_takes_booleans, shapes)):
            at = spell_key(path, key)
            yield Mistake(at, advice.wrong_kind(value, shapes[0], at))


def _is_side_effect(error: ErrorDetails) -> bool:
    """Pydantic counts only the valid entries of a list, so one bad entry can make it too short."""
    if error["type"] == "too_short":
        return bool(len(error["input"]) >= error["ctx"]["min_length"])
    return error["type"] == "default_factory_not_called"


def _by_first_step(errors: _Errors) -> dict[str | int, list[ErrorDetails]]:
    groups: dict[str | int, list[ErrorDetails]] = {}
    for error in errors:
        if error["loc"]:
            groups.setdefault(error["loc"][0], []).append({**error, "loc": error["loc"][1:]})
    return groups


def _explain_value(error: ErrorDetails, shape: Shape, key: str) -> Mistake:
    tag_key = shape.node.get("discriminator")
    if not error["type"].startswith("union_tag") or not isinstance(tag_key, str):
        return Mistake(key, advice.wrong_value(error, shape, key))
    tags = Shape({"type": "literal", "expected": list(shape.tagged())})
    table = error["input"]
    if not isinstance(table, Mapping):
        return Mistake(key, advice.wrong_kind(table, shape, key))
    at = spell_key([tag_key], key)
    if tag_key in table:
        return Mistake(at, advice.wrong_kind(table[tag_key], tags, at))
    known = {name for member in shape.members() for name in member.fields()}
    for name in table:
        if name not in known and advice.closest(str(name), [tag_key]):
            return Mistake(spell_key([name], key), advice.unknown_key(tag_key, known))
    return Mistake(at, advice.missing(tag_key, tags, None))


def _explain_union(groups: Sequence[_Errors], shape: Shape, key: str) -> Iterator[Mistake]:
    """Every member failed, in order. Report on the one that the user came closest to."""
    members = shape.members()
    if len(members) != len(groups):
        members = [shape.unknown()] * len(groups)
    near = [
        (group, member)
        for group, member in zip(groups, members, strict=True)
        if group[0]["loc"] or not advice.is_wrong_kind(group[0])
    ]
    if near:
        yield from explain(*min(near, key=lambda attempt: _distance(attempt[0])), key)
    else:
        yield Mistake(key, advice.wrong_kind(groups[0][0]["input"], shape, key))


def _distance(errors: _Errors) -> tuple[int, int]:
    """A member whose own keys and fixed values don't fit is the wrong member."""
    misfits = ("literal_error", "missing", *_UNKNOWN_KEY)
    return sum(len(each["loc"]) == 1 and each["type"] in misfits for each in errors), len(errors)


def _explain_children(
    groups: Mapping[str | int, _Errors], shape: Shape, key: str
) -> Iterator[Mistake]:
    fields = shape.fields()
    absent = [step for step, group in groups.items() if _is(group, "missing")]
    unknown = [step for step, group in groups.items() if _is(group, *_UNKNOWN_KEY)]
    meant = {step: _meant_key(str(step), absent, fields) for step in unknown}
    for step, group in groups.items():
        at = spell_key([step], key)
        if step in meant:
            yield Mistake(at, advice.unknown_key(meant[step], fields))
        elif not _is(group, "missing"):
            yield from _explain_entry(group, shape, step, at)
        elif step not in meant.values():
            yield Mistake(at, advice.missing(step, shape.child(step), fields.get(str(step))))


def _explain_entry(errors: _Errors, table: Shape, step: str | int, key: str) -> Iterator[Mistake]:
    of_name = _by_first_step(errors).get("[key]", [])
    for mistake in explain(of_name, table.key_shape(), key):
        problem = f"the name {mistake.error.problem}"
        is_ours = mistake.error.problem.startswith("must")
        yield Mistake(key, InputError(problem, remedy=mistake.error.remedy)) if is_ours else mistake
    of_value = [error for error in errors if error["loc"][:1] != ("[key]",)]
    yield from explain(of_value, table.child(step), key)


def _is(errors: _Errors, *types: str) -> bool:
    return not errors[0]["loc"] and errors[0]["type"] in types


def _meant_key(name: str, absent: Sequence[str | int], fields: Mapping[str, Field]) -> str | None:
    """A missing key is the likelier target; a required key that was given is none."""
    optional = [key for key, field in fields.items() if not field.required]
    same = (key for key in optional if means(name, key))
    return (
        next(same, None) or advice.closest(name, map(str, absent)) or advice.closest(name, optional)
    )


def _booleans(
    data: Any, path: tuple[str | int, ...]
) -> Iterator[tuple[tuple[str | int, ...], bool]]:
    if isinstance(data, bool):
        yield path, data
    elif isinstance(data, dict | list | tuple):
        for step, child in data.items() if isinstance(data, dict) else enumerate(data):
            if isinstance(child, (bool, dict, list, tuple)):
                yield from _booleans(child, (*path, step))


def _shapes_at(path: Sequence[str | int], data: Any, root: Shape) -> list[Shape]:
    shapes = [root]
    for step in path:
        holders = [each for shape in shapes for each in _holders(shape, data, step)]
        shapes, data = [holder.child(step) for holder in holders], data[step]
    return shapes


def _holders(shape: Shape, data: Any, step: str | int) -> list[Shape]:
    """The alternatives of a shape that could hold this step of the data."""
    tag_key = shape.node.get("discriminator")
    if isinstance(tag_key, str) and isinstance(data, dict):
        return [member for tag, member in shape.tagged().items() if tag == data.get(tag_key)]
    return [
        each
        for each in shape.alternatives()
        if each.kind == "any" or each.child(step).kind != "any" or not shape.members()
    ]


def _takes_numbers(shape: Shape) -> bool:
    return any(
        each.kind in ("int", "float", "timedelta") or int in map(type, each.choices())
        for each in shape.alternatives()
    )


def _takes_booleans(shape: Shape) -> bool:
    return any(
        each.kind in ("bool", "any") or bool in map(type, each.choices())
        for each in shape.alternatives()
    )
