"""Sends each packet to the pin whose condition it meets."""

import re
from collections.abc import Iterable
from itertools import compress
from typing import Any, Self

from pydantic import Field, model_validator

from foreshock.flow.block import AsInput, Block, Output, receives
from foreshock.flow.expression import Expression, Formula, sift
from foreshock.flow.packet import Batch
from foreshock_codegen.errors import InputError
from foreshock_codegen.files import Settings
from foreshock_codegen.files.wording import show


def check_pin_names(names: Iterable[str], kind: type[Block]) -> None:
    """A pin becomes an attribute of its block, so it must not hide another."""
    for name in names:
        if not re.fullmatch(r"[^\W_][\w-]*", name):
            remedy = "Use letters and digits, with _ or - between them."
            raise InputError(f"{show(name)} cannot name a pin", remedy=remedy)
        if hasattr(kind, name) or name in ("params", "context", "state"):
            raise InputError(f"the name {show(name)} is taken", remedy="Choose another.")


class SwitchParams(Settings):
    cases: dict[str, Expression] = Field(min_length=1)
    every: bool = False

    @model_validator(mode="after")
    def _names_pins(self) -> Self:
        check_pin_names(self.cases, Switch)
        return self


class Switch(Block):
    """A pin for each case. A packet takes the first that holds, or every one, or `otherwise`."""

    params: SwitchParams
    otherwise: Output[Any] = Output(AsInput)

    @classmethod
    def outputs_for(cls, params: SwitchParams) -> dict[str, Any]:
        return dict.fromkeys(params.cases, AsInput)

    def open(self) -> None:
        self._cases = {name: Formula(text) for name, text in self.params.cases.items()}

    @receives(object, pin="in", batch=True)
    def _take(self, batch: Batch[Any]) -> None:
        (self._to_every if self.params.every else self._to_first)(batch.values)

    def _to_first(self, values: list[Any]) -> None:
        for name, formula in self._cases.items():
            values, (tests,) = sift(values, [formula], self.reject)
            getattr(self, name).emit_many(compress(values, tests))
            values = [value for value, met in zip(values, tests, strict=True) if not met]
        self.otherwise.emit_many(values)

    def _to_every(self, values: list[Any]) -> None:
        values, results = sift(values, list(self._cases.values()), self.reject)
        for name, tests in zip(self._cases, results, strict=True):
            getattr(self, name).emit_many(compress(values, tests))
        unmet = (not any(tests) for tests in zip(*results, strict=True))
        self.otherwise.emit_many(compress(values, unmet))
