"""JSON text to records."""

from typing import Any

import msgspec

from foreshock.flow.block import Block, Output, receives
from foreshock.flow.blocks.payload import Payload, as_text
from foreshock.flow.packet import Batch
from foreshock_codegen.errors import InputError
from foreshock_codegen.files import Settings
from foreshock_codegen.files.wording import listed, show

_decode = msgspec.json.Decoder().decode
_decode_record = msgspec.json.Decoder(dict).decode


class JsonParams(Settings):
    path: str = ""


class Json(Block):
    """Each packet is a document. `path` leads to its records, through any lists on the way."""

    params: JsonParams
    records = Output(dict)

    @receives(Payload, batch=True)
    def text(self, batch: Batch[Any]) -> None:
        records = None if self.params.path else _one_record_each(batch.values)
        if records is None:
            records = []
            for value in batch.values:
                try:
                    records += parse_records(as_text(value), self.params.path)
                except InputError as error:
                    self.reject(value, error)
        self.records.emit_many(records)


def _one_record_each(values: list[Any]) -> list[dict[str, Any]] | None:
    """The usual case, with no Python code run for each value."""
    if not isinstance(values[0], str | bytes):
        values = [getattr(value, "payload", value) for value in values]
    try:
        return list(map(_decode_record, values))
    except (ValueError, TypeError, RecursionError, msgspec.DecodeError):
        return None


def parse_records(text: str, path: str) -> list[dict[str, Any]]:
    found = _documents(text)
    for key in path.split(".") if path else ():
        found = [_member(item, key) for item in _flattened(found)]
    records = _flattened(found)
    for record in records:
        if not isinstance(record, dict):
            remedy = "Set `path` to the key that holds the objects."
            raise InputError(f"{show(record)} is not a JSON object", remedy=remedy)
    return records


def _documents(text: str) -> list[Any]:
    """One document, or one a line."""
    try:
        return [_decode(text)]
    except RecursionError:
        raise InputError("is nested too deeply", remedy="Send flatter JSON.") from None
    except (ValueError, msgspec.DecodeError) as error:
        try:
            return [_decode(line) for line in text.split("\n") if line.strip()]
        except (ValueError, RecursionError, msgspec.DecodeError):
            remedy = "If a file holds one document on many lines, read it with `whole = true`."
            raise InputError(f"{show(text)}: {error}", remedy=remedy) from None


def _flattened(values: list[Any]) -> list[Any]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def _member(item: Any, key: str) -> Any:
    if isinstance(item, dict) and key in item:
        return item[key]
    keys = listed(map(show, item), "and") if isinstance(item, dict) and item else "no keys"
    raise InputError(f"has no key {show(key)}, but {keys}", remedy="Check `path`.")
