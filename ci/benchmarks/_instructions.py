"""Count, in Renode, the instructions that stretches of C take on a Cortex-M core.

The sources include "bench.h" and define `void fs_bench(uint8_t *output)`. Each stretch between
`fs_bench_start()` and `fs_bench_stop()` gives one count, without the cost of those two calls.
"""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from foreshock.emulate.renode.process import private_environment, scratch_folder
from foreshock.tools.programs import RENODE
from foreshock_codegen import native
from foreshock_codegen.errors import ForeshockError

Cpu = Literal["cortex-m0plus", "cortex-m4"]

_RENODE_CPUS = {"cortex-m0plus": "cortex-m0+", "cortex-m4": "cortex-m4"}
_TIMEOUT_S = 600
_OUTPUT_ADDRESS = 0x2000_0000
_PROBE_ADDRESS = 0x4000_0000

_HEADER = """\
#include <stdint.h>
void fs_bench(uint8_t *output);
void fs_bench_start(void);
void fs_bench_stop(void);
"""
# The first stretch is empty, to measure the two calls.
_START = f"""\
.syntax unified
.section .vectors, "a"
.word 0x20400000, _start
.text
.global _start, fs_bench_start, fs_bench_stop
.thumb_func
_start:
    bl fs_bench_start
    bl fs_bench_stop
    ldr r0, ={_OUTPUT_ADDRESS}
    bl fs_bench
    ldr r0, ={_PROBE_ADDRESS}
    str r0, [r0, #4]
1:  wfi
    b 1b
.thumb_func
fs_bench_start:
.thumb_func
fs_bench_stop:
    ldr r0, ={_PROBE_ADDRESS}
    str r0, [r0]
    bx lr
"""
# Renode loads data straight into the one memory, which starts out as zeros.
_LINKER_SCRIPT = """\
SECTIONS {
    . = 0;
    .text : { KEEP(*(.vectors)) *(.text*) }
    .rodata : { *(.rodata*) }
    .data : { *(.data*) *(.bss*) }
    /DISCARD/ : { *(.ARM.exidx*) }
}
"""
_PLATFORM = """\
nvic: IRQControllers.NVIC @ sysbus 0xE000E000
    -> cpu@0
cpu: CPU.CortexM @ sysbus
    cpuType: "{cpu}"
    nvic: nvic
image: Memory.MappedMemory @ sysbus 0
    size: 0x4000000
ram: Memory.MappedMemory @ sysbus 0x20000000
    size: 0x400000
probe: Python.PythonPeripheral @ sysbus {probe}
    size: 8
    initable: true
    filename: "probe.py"
"""
# A write to the first word notes the count, and one to the second ends the run. A peripheral is
# far quicker than a hook on an address.
_PROBE = """\
if request.IsInit:
    marks = []
else:
    bus = self.GetMachine().SystemBus
    if request.Offset == 0:
        marks.append(str(bus.GetCurrentCPU().ExecutedInstructions))
    else:
        from System.IO import File
        File.WriteAllText('marks', ' '.join(marks))
        File.WriteAllBytes('output', bus.ReadBytes({address}, {size}))
"""
_SCRIPT = """\
mach create
machine LoadPlatformDescription @platform.repl
sysbus LoadELF @bench.elf
cpu VectorTableOffset 0
emulation SetGlobalQuantum "1"
emulation SetAdvanceImmediately true
emulation RunFor "100"
"""


@dataclass(frozen=True)
class Run:
    instructions: list[int]
    """For each stretch, in order."""
    output: bytes
    sizes: dict[str, int]
    """Bytes by symbol, of the functions and data that the program uses."""


def count_instructions(
    sources: native.Sources, cpu: Cpu, output_size: int = 0, flags: Sequence[str] = ("-Os",)
) -> Run:
    """Build and run the program. Its output and its stack share 4 MB."""
    image = _build(sources, cpu, flags)
    with scratch_folder() as scratch:
        (scratch / "bench.elf").write_bytes(image.read_bytes())
        files = {
            "platform.repl": _PLATFORM.format(cpu=_RENODE_CPUS[cpu], probe=hex(_PROBE_ADDRESS)),
            "probe.py": _PROBE.format(address=_OUTPUT_ADDRESS, size=max(output_size, 1)),
            "bench.resc": _SCRIPT,
        }
        native.write_sources(files, scratch)
        log = _run_renode(scratch)
        if not (scratch / "output").exists():
            raise ForeshockError(f"the program did not finish in Renode:\n{log[-2000:]}")
        marks = [int(mark) for mark in (scratch / "marks").read_text().split()]
        output = (scratch / "output").read_bytes()[:output_size]
    empty, *counts = (stop - start for start, stop in zip(marks[::2], marks[1::2], strict=True))
    return Run([count - empty for count in counts], output, _sizes(image))


def _build(sources: native.Sources, cpu: Cpu, flags: Sequence[str]) -> Path:
    frame = {"bench.h": _HEADER, "bench_start.S": _START, "bench.ld": _LINKER_SCRIPT}
    target = ["-target", "thumb-freestanding-eabi", f"-mcpu={cpu.replace('-', '_')}"]
    link = ["-g", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", "-Wl,-T,bench.ld"]
    return native.compile_cached(
        {**sources, **frame}, native.ZIG_CC, [*target, *link, *flags], "bench.elf"
    )


def _sizes(image: Path) -> dict[str, int]:
    with image.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".symtab")
        assert isinstance(table, SymbolTableSection)
        return {each.name: each["st_size"] for each in table.iter_symbols() if each["st_size"]}


def _run_renode(scratch: Path) -> str:
    launcher = RENODE.require()
    arguments = ["--disable-gui", "--console", "--plain", "--config", "config"]
    done = subprocess.run(
        [*launcher.command, *arguments, "-e", "include @bench.resc; quit"],
        cwd=scratch,
        env={**os.environ, **launcher.environment, **private_environment(scratch)},
        # The monitor reads this if the script fails; it would sit at its prompt.
        input="quit\n",
        capture_output=True,
        text=True,
        timeout=_TIMEOUT_S,
        check=False,
    )
    return done.stdout + done.stderr
