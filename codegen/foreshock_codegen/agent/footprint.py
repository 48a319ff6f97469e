"""Measure the generated kernel on the smallest core that it is meant for."""

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from foreshock_codegen.agent.model import Footprint
from foreshock_codegen.native import ZIG_CC, Sources, compile_cached

CORTEX_M0PLUS = ("-target", "thumb-freestanding-eabi", "-mcpu=cortex_m0plus", "-Os")
_ONE_STATE = "fs_lstm_state measured_state;\n"


def measure_footprint(sources: Sources) -> Footprint:
    """Compile lstm.h and lstm.c with one state, and add up the object's sections."""
    with_state = {**sources, "lstm.c": sources["lstm.c"] + _ONE_STATE}
    flags = [*CORTEX_M0PLUS, "-fno-unwind-tables", "-c"]
    flash = ram = 0
    with compile_cached(with_state, ZIG_CC, flags, "lstm.o").open("rb") as file:
        for section in ELFFile(file).iter_sections():
            if section["sh_flags"] & SH_FLAGS.SHF_WRITE:
                ram += section["sh_size"]
            elif section["sh_flags"] & SH_FLAGS.SHF_ALLOC:
                flash += section["sh_size"]
    return Footprint(flash_bytes=flash, ram_bytes=ram)
