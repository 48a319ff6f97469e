"""Operators without state: filter, map and merge."""

from itertools import compress
from typing import Any, Self

from pydantic import Field, model_validator

from foreshock.flow.block import AsInput, Block, Output, receives
from foreshock.flow.expression import Expression, Formula, columns, sift
from foreshock.flow.expression.values import as_record
from foreshock.flow.packet import Batch
from foreshock_codegen.errors import InputError
from foreshock_codegen.files import Settings


class FilterParams(Settings):
    where: Expression


class Filter(Block):
    """Passes the packets for which an expression is true."""

    params: FilterParams
    out: Output[Any] = Output(AsInput)

    def open(self) -> None:
        self._formulas = [Formula(self.params.where)]

    @receives(object, pin="in", batch=True)
    def take(self, batch: Batch[Any]) -> None:
        values, (tests,) = sift(batch.values, self._formulas, self.reject)
        self.out.emit_many(list(compress(values, tests)))


class MapParams(Settings):
    value: Expression | None = None
    fields: dict[str, Expression] = Field(default_factory=dict)
    keep: bool = True
    drop: tuple[str, ...] = ()
    stream_as: str | None = None
    created_as: str | None = None

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        edits = self.fields or self.drop or self.stream_as or self.created_as
        if bool(edits) == (self.value is not None):
            remedy = 'Give either value = "EXPRESSION" or fields = { NAME = "EXPRESSION" }.'
            raise InputError("a map makes a new value or changes fields", remedy=remedy)
        return self


class Map(Block):
    """Sets and drops fields, or replaces the whole value, by expressions."""

    params: MapParams
    out: Output[Any] = Output(Any)

    def open(self) -> None:
        params = self.params
        if params.value is not None:
            first: columns.Column = Formula(params.value)
        else:
            first = Formula("it", _copies) if params.keep else columns.records((), ())
        self._formulas: list[columns.Column] = [first, *map(Formula, params.fields.values())]

    @receives(object, pin="in", batch=True)
    def take(self, batch: Batch[Any]) -> None:
        params = self.params
        _, (made, *results) = sift(batch.values, self._formulas, self.reject)
        for name in params.drop:
            for record in made:
                record.pop(name, None)
        changes = dict(zip(params.fields, results, strict=True))
        if params.stream_as:
            changes[params.stream_as] = [batch.stream] * len(made)
        if params.created_as:
            changes[params.created_as] = [batch.created] * len(made)
        for name, column in changes.items():
            for record, value in zip(made, column, strict=True):
                record[name] = value
        self.out.emit_many(made)


def _copies(values: list[Any]) -> list[dict[str, Any]]:
    try:
        return list(map(dict.copy, values))
    except TypeError:
        return [dict(as_record(value)) for value in values]


class MergeParams(Settings):
    stream: str | None = None


class Merge(Block):
    """Joins its wires into one, in order of arrival."""

    params: MergeParams
    out: Output[Any] = Output(AsInput)

    @receives(object, pin="in", batch=True)
    def take(self, batch: Batch[Any]) -> None:
        self.out.emit_many(batch.values, stream=self.params.stream)
