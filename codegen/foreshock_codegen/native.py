"""Compile C with the ziglang wheel, and load it into this process through cffi."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from cffi import FFI

from foreshock_codegen.cache import cache_root, cached_folder, digest
from foreshock_codegen.errors import ForeshockError

ZIG_CC = (sys.executable, "-m", "ziglang", "cc")
_ZIG_CACHES = ("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR")
STRICT_C11 = (
    "-std=c11",
    "-Wall",
    "-Wextra",
    "-Wpedantic",
    "-Wconversion",
    "-Wshadow",
    "-Wstrict-prototypes",
    "-Wvla",
    "-Werror",
)

Sources = Mapping[str, str]
"""File text by relative path. Includes resolve against the root of the mapping."""


@dataclass(frozen=True)
class Library:
    ffi: FFI
    lib: Any


def write_sources(sources: Sources, folder: Path) -> None:
    """Write the files, leaving unchanged ones untouched so that `make` sees no change."""
    for name, text in sources.items():
        path = folder / name
        data = text.encode()
        if not path.is_file() or path.read_bytes() != data:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)


def compile_cached(
    sources: Sources, compiler: Sequence[str], flags: Sequence[str], output: str
) -> Path:
    """Compile and link every .c and .S file in `sources` to a file named `output` in the cache."""
    files = sorted(sources)
    identity = [version("ziglang")] if tuple(compiler) == ZIG_CC else compiler
    key = digest([*identity, *flags, output, *files, *(sources[name] for name in files)])

    def build(folder: Path) -> None:
        write_sources(sources, folder)
        units = [name for name in files if name.endswith((".c", ".S"))]
        command = [*compiler, *STRICT_C11, "-I.", *units, *flags, "-o", output]
        zig_cache = dict.fromkeys(_ZIG_CACHES, str(cache_root() / "zig"))
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                env=zig_cache | os.environ,
                capture_output=True,
                text=True,
                check=False,
            )
        except OSError as error:
            raise ForeshockError(f"cannot run the C compiler {compiler[0]}: {error}") from error
        if done.returncode != 0:
            raise ForeshockError(f"compiling {output} failed:\n{done.stderr.strip()}")

    return cached_folder("c", key, build) / output


def load_library(sources: Sources, declarations: str, flags: Sequence[str] = ()) -> Library:
    """Build `sources` for this machine and open it with the cffi `declarations`.

    FORESHOCK_HOST_CC replaces the compiler, flags included; the sanitizer tests use that.
    """
    compiler = shlex.split(os.environ.get("FORESHOCK_HOST_CC", "")) or ZIG_CC
    path = compile_cached(sources, compiler, ["-O2", "-shared", "-fPIC", *flags], "library.so")
    ffi = FFI()
    ffi.cdef(declarations)
    return Library(ffi, ffi.dlopen(str(path)))
