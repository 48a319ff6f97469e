"""Run generated kernels in Renode, several to a program, since starting Renode is slow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ci.benchmarks._instructions import Cpu, count_instructions
from foreshock_codegen.agent.formats import Ints
from foreshock_codegen.native import Sources

_PUBLIC = ("fs_lstm_accepts", "fs_lstm_reset", "fs_lstm_step", "fs_lstm_trained")
# The driver is a unit of its own, so that a step is a real call.
_DRIVER = """\
#include "bench.h"
#include "lstm.h"
static const int16_t inputs[][FS_LSTM_INPUTS] = {{{rows}}};
void run{index}(int16_t *output);
void run{index}(int16_t *output) {{
    fs_lstm_state state;
    fs_lstm_reset(&state);
    fs_bench_start();
    for (unsigned step = 0; step < sizeof inputs / sizeof *inputs; step++) {{
#ifdef FS_LSTM_OUTPUTS
        fs_lstm_step(&state, &fs_lstm_trained, inputs[step], &output[step * FS_LSTM_OUTPUTS]);
#else
        output[step] = (int16_t)fs_lstm_step(&state, &fs_lstm_trained, inputs[step]);
#endif
    }}
    fs_bench_stop();
}}
"""


class Job(NamedTuple):
    sources: Sources
    inputs: Ints
    """[step, input]"""
    expected: Ints
    """The reference's outputs."""


class Outcome(NamedTuple):
    instructions: float
    """For each step, with the call and the loop around it."""
    same_bits: bool


def run_jobs(jobs: Sequence[Job], cpu: Cpu) -> list[Outcome]:
    ends = np.cumsum([job.expected.size for job in jobs])
    run = count_instructions(program_of(jobs), cpu, 2 * int(ends[-1]))
    outputs = np.split(np.frombuffer(run.output, np.int16), ends[:-1])
    return [
        Outcome(count / len(job.inputs), np.array_equal(got, job.expected.ravel().astype(np.int16)))
        for job, count, got in zip(jobs, run.instructions, outputs, strict=True)
    ]


def program_of(jobs: Sequence[Job]) -> Sources:
    sources, calls, place = {}, "", 0
    for index, job in enumerate(jobs):
        renames = "".join(f"#define {name} {name}{index}\n" for name in _PUBLIC)
        rows = ", ".join("{" + ", ".join(map(str, row)) + "}" for row in job.inputs)
        sources[f"{index}/lstm.h"] = renames + job.sources["lstm.h"]
        sources[f"{index}/lstm.c"] = job.sources["lstm.c"]
        sources[f"{index}/run.c"] = _DRIVER.format(index=index, rows=rows)
        calls += f"void run{index}(int16_t *); run{index}((int16_t *)(void *)output + {place});\n"
        place += job.expected.size
    main = f'#include "bench.h"\nvoid fs_bench(uint8_t *output) {{\n{calls}}}\n'
    return sources | {"main.c": main}
