"""What a pydantic schema allows at each key, read from its core schema."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_Node = Mapping[str, Any]

_ANYTHING: _Node = {"type": "any"}
# Nodes that only wrap another, and where they keep it.
_WRAPPERS = {
    "custom-error": "schema",
    "dataclass": "schema",
    "default": "schema",
    "definitions": "schema",
    "function-after": "schema",
    "function-before": "schema",
    "function-wrap": "schema",
    "json-or-python": "python_schema",
    "lax-or-strict": "lax_schema",
    "model": "schema",
    "nullable": "schema",
}


@dataclass(frozen=True)
class Field:
    shape: "Shape"
    description: str | None
    required: bool


class Shape:
    """One node of a core schema, with validators, defaults and references seen through."""

    def __init__(self, node: _Node, definitions: Mapping[str, _Node] | None = None) -> None:
        self._definitions = dict(definitions or {})
        self._model: Any = None
        while node["type"] in _WRAPPERS or node["type"] == "definition-ref":
            self._definitions |= {each["ref"]: each for each in node.get("definitions", ())}
            self._model = node.get("cls", self._model)
            if node["type"] == "definition-ref":
                node = self._definitions[node["schema_ref"]]
            else:
                node = node[_WRAPPERS[node["type"]]]
        self.node = node
        self.kind: str = node["type"]

    def fields(self) -> dict[str, Field]:
        """The keys of a table, as a user writes them."""
        fields = self.node.get("fields", {})
        if isinstance(fields, list):
            fields = {field["name"]: field for field in fields}
        declared = getattr(self._model, "model_fields", {})
        return {
            key: Field(
                self._at(field["schema"]),
                getattr(declared.get(name), "description", None),
                required=field.get("required", field["schema"]["type"] != "default"),
            )
            for name, field in fields.items()
            for key in _keys(field.get("validation_alias", name))
        }

    def child(self, step: str | int) -> "Shape":
        """What is allowed under a key or at an index."""
        if field := self.fields().get(str(step)):
            return field.shape
        items = self.node.get("items_schema") or self.node.get("values_schema") or _ANYTHING
        if isinstance(items, list):
            items = items[min(step, len(items) - 1)] if isinstance(step, int) else _ANYTHING
        return self._at(items)

    def key_shape(self) -> "Shape":
        """What is allowed as a name in a table whose names the user chooses."""
        return self._at(self.node.get("keys_schema", _ANYTHING))

    def tagged(self) -> dict[Any, "Shape"]:
        """The members of a tagged union, by tag."""
        choices = self.node["choices"]
        return {getattr(tag, "value", tag): self._at(node) for tag, node in choices.items()}

    def members(self) -> list["Shape"]:
        """The members of a union, in order; none for any other shape."""
        if self.kind == "tagged-union":
            return list(self.tagged().values())
        choices = self.node.get("choices", ())
        return [self._at(choice[0] if isinstance(choice, tuple) else choice) for choice in choices]

    def alternatives(self) -> list["Shape"]:
        """This shape or, for a union, all that it may be."""
        return [each for member in self.members() for each in member.alternatives()] or [self]

    def choices(self) -> list[Any]:
        """The values of a literal or an enumeration."""
        values = self.node.get("expected") or self.node.get("members", ())
        return [getattr(value, "value", value) for value in values]

    def unknown(self) -> "Shape":
        return self._at(_ANYTHING)

    def _at(self, node: _Node) -> "Shape":
        return Shape(node, self._definitions)


def _keys(alias: str | list[Any]) -> list[str]:
    """An alias is a name, a path, or a list of paths."""
    if isinstance(alias, str):
        return [alias]
    return [path[0] for path in alias] if isinstance(alias[0], list) else [alias[0]]
