"""Measure generated C by building it for a core."""

from typing import Literal

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from foreshock_codegen.files import Settings
from foreshock_codegen.native import ZIG_CC, Sources, compile_cached

Core = Literal["cortex_m0plus", "cortex_m4"]

_ONE_STATE = "fs_lstm_state measured_state;\n"
_ASSEMBLY_STACK_BYTES = 52  # The most that either tuned path pushes; the compiler can't see it.
_ADDRESS_BYTES = 4


class Footprint(Settings):
    """Of the kernel with its weights."""

    flash_bytes: int
    ram_bytes: int
    """One state, and a bound on the stack of a step."""


def core_flags(cpu: Core) -> list[str]:
    """What makes zig compile one small object for the core."""
    return ["-target", "thumb-freestanding-eabi", f"-mcpu={cpu}", "-Os", "-fno-unwind-tables", "-c"]


def measure_footprint(sources: Sources, cpu: Core = "cortex_m0plus") -> Footprint:
    """Compile lstm.h and lstm.c with one state, and add up the object's sections and frames."""
    with_state = {**sources, "lstm.c": sources["lstm.c"] + _ONE_STATE}
    flags = [*core_flags(cpu), "-fstack-size-section"]
    flash, ram = 0, _ASSEMBLY_STACK_BYTES
    with compile_cached(with_state, ZIG_CC, flags, "lstm.o").open("rb") as file:
        for section in ELFFile(file).iter_sections():
            if section.name == ".stack_sizes":
                ram += _sum_of_frames(section.data())
            elif section["sh_flags"] & SH_FLAGS.SHF_WRITE:
                ram += section["sh_size"]
            elif section["sh_flags"] & SH_FLAGS.SHF_ALLOC:
                flash += section["sh_size"]
    return Footprint(flash_bytes=flash, ram_bytes=ram)


def _sum_of_frames(table: bytes) -> int:
    """Each function has its address there, then its frame's size in LEB128."""
    total, shift, place = 0, 0, _ADDRESS_BYTES
    while place < len(table):
        more, digit = divmod(table[place], 128)
        total += digit << shift
        shift, place = (shift + 7, place + 1) if more else (0, place + 1 + _ADDRESS_BYTES)
    return total
