"""Whole files as bytes, up to a limit."""

from pathlib import Path

from foreshock_codegen.errors import InputError

MAX_BYTES = 256_000_000


def read_bytes(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        problem = f"can't be read ({error.strerror})"
        raise InputError(problem, file=file, remedy="Check the name and the folder.") from None
    if len(data) > MAX_BYTES:
        problem = f"is larger than the limit of {MAX_BYTES:,} bytes"
        raise InputError(problem, file=file, remedy="Simplify the layer, or split it.")
    return data
