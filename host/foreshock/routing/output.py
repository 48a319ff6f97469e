"""Routed batches as text, JSON lines, CSV or Parquet.

Encoding a batch needs no other batch and no file, so it can be done wherever the batch was routed.
"""

import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from foreshock.routing.answers import Answers
from foreshock_codegen.errors import InputError
from foreshock_codegen.files import parquet
from foreshock_codegen.files.batch import Floats
from foreshock_codegen.files.wording import printable
from foreshock_codegen.files.writing import csv_cell, inert, replacing

Columns = Mapping[str, Floats]
Encoder = Callable[[Columns, Answers, Sequence[str]], Any]
Writer = Callable[[Iterable[Any]], None]


def as_text(columns: Columns, answers: Answers, labels: Sequence[str]) -> bytes:
    named = answers.named(labels)
    texts = [printable(", ".join(names)).replace("\n", r"\n") if names else "-" for names in named]
    return _lines(map("\t".join, zip(*_spelled(columns), answers.per_point(texts), strict=True)))


def as_json(_: Columns, answers: Answers, labels: Sequence[str]) -> bytes:
    texts = [json.dumps({"labels": names}) for names in answers.named(labels)]
    return _lines(answers.per_point(texts))


def as_csv(columns: Columns, answers: Answers, labels: Sequence[str]) -> tuple[bytes, bytes]:
    """The header, and the rows."""
    texts = [csv_cell("|".join(map(inert, names))) for names in answers.named(labels)]
    rows = map(",".join, zip(*_spelled(columns), answers.per_point(texts), strict=True))
    return _lines([",".join([*columns, "labels"])]), _lines(rows)


def as_arrow(columns: Columns, answers: Answers, labels: Sequence[str]) -> Any:
    arrow = parquet.import_pyarrow()
    table = dict(columns)
    if "time" in table:
        table["time"] = arrow.array(_moments(table["time"]), arrow.timestamp("s", "UTC"))
    distinct = arrow.array(answers.named(labels), arrow.list_(arrow.string()))
    return arrow.table(table | {"labels": distinct.take(answers.index)})


def choose(path: Path | None, json_lines: bool) -> tuple[Encoder, Writer]:
    """The format that a file's name asks for or, without a file, one for standard output."""
    if path is None:
        return as_json if json_lines else as_text, _print
    if path.suffix.lower() == ".csv":
        return as_csv, partial(_write_csv, path=path)
    if path.suffix.lower() in parquet.SUFFIXES:
        parquet.import_pyarrow()
        return as_arrow, partial(_write_parquet, path=path)
    raise InputError("has no known format", file=path, remedy="End it in .csv or .parquet.")


def _print(batches: Iterable[bytes]) -> None:
    for batch in batches:
        sys.stdout.buffer.write(batch)
        sys.stdout.buffer.flush()


def _write_csv(batches: Iterable[tuple[bytes, bytes]], path: Path) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        for count, (header, rows) in enumerate(batches):
            file.write(rows if count else header + rows)


def _write_parquet(tables: Iterable[Any], path: Path) -> None:
    arrow, writer = parquet.import_pyarrow(), None
    with replacing(path) as draft, ExitStack() as stack:
        for table in tables:
            writer = writer or stack.enter_context(arrow.parquet.ParquetWriter(draft, table.schema))
            writer.write_table(table)


def _spelled(columns: Columns) -> list[Iterable[str]]:
    return [
        np.datetime_as_string(_moments(values), timezone="UTC").tolist()
        if name == "time"
        else map(repr, values.tolist())
        for name, values in columns.items()
    ]


def _moments(seconds: Floats) -> Any:
    return np.floor(seconds).astype(np.int64).astype("datetime64[s]")


def _lines(lines: Iterable[str]) -> bytes:
    return "\n".join([*lines, ""]).encode()
