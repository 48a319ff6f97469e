"""One step of the agent's LSTM with 8 inputs, head included: instructions, memory and error."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ci.benchmarks import Figure
from ci.benchmarks._instructions import Cpu, count_instructions
from ci.benchmarks.agent.mcu import Job, run_jobs
from foreshock.quakes.agent_training import train_quake_agent
from foreshock_codegen.agent.footprint import Core, measure_footprint
from foreshock_codegen.agent.formats import CERTAIN, SIGNAL_BITS, Floats, Ints, to_float
from foreshock_codegen.agent.generate import lstm_sources
from foreshock_codegen.agent.network import random_network
from foreshock_codegen.agent.quantize import dequantize, quantize
from foreshock_codegen.agent.quantized import QuantizedLstm
from foreshock_codegen.agent.reference import run_lstm

_INPUTS = 8
_STEPS = 100
_CMSIS = "CMSIS-NN 99f736a6 (recorded, GCC 12 -O3)"
_CMSIS_INSTRUCTIONS = {
    "cortex-m4": {16: 11_776, 32: 25_891},
    "cortex-m0plus": {16: 33_089, 32: 75_148},
}
_FLOAT_INSTRUCTIONS = {16: 5489, 32: 16_460}
_CMSIS_FLASH_BYTES, _CMSIS_RAM_BYTES, _CMSIS_ERROR = 6200, 720, 0.009
_TARGETS: dict[Cpu, dict[tuple[int, bool], int]] = {
    "cortex-m4": {(16, False): 3350, (32, False): 9200, (16, True): 2600, (32, True): 6900},
    "cortex-m0plus": {(16, False): 7800, (32, False): 22_000},
}
"""By hidden size, and whether the weights are stored for speed."""
_FPU = ("-target", "thumb-freestanding-eabihf", "-mcpu=cortex_m4+vfp4d16sp")


def figures() -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    lstms = {hidden: quantize(random_network(_INPUTS, hidden, rng)) for hidden in (16, 32)}
    inputs = rng.integers(-(1 << 14), 1 << 14, (_STEPS, _INPUTS))
    for cpu in _TARGETS:
        yield from _instructions(cpu, lstms, inputs)
    yield from _memory("cortex_m4", lstms[16])
    yield from _memory("cortex_m0plus", lstms[16])
    yield from _error()


def _instructions(cpu: Cpu, lstms: dict[int, QuantizedLstm], inputs: Ints) -> Iterator[Figure]:
    expected = {size: run_lstm(lstm, inputs[:, None]).probability for size, lstm in lstms.items()}
    jobs = [
        Job(lstm_sources(lstms[size], 1, fast=fast), inputs, expected[size])
        for size, fast in _TARGETS[cpu]
    ]
    outcomes = run_jobs(jobs, cpu)
    for ((size, fast), target), outcome in zip(_TARGETS[cpu].items(), outcomes, strict=True):
        assert outcome.same_bits
        name = f"LSTM step on {cpu}, hidden {size}" + ", int16-stored weights" * fast
        ours, recorded = outcome.instructions, _CMSIS_INSTRUCTIONS[cpu][size]
        yield Figure(name, ours, recorded, _CMSIS, "instructions", f"at most {target:,}")
        if cpu == "cortex-m4" and not fast:
            peer = _float_instructions(lstms[size], inputs, expected[size])
            yield Figure(name, ours, peer, "float32 with the FPU, -O3", "instructions")
            recorded = _FLOAT_INSTRUCTIONS[size]
            yield Figure(name, ours, recorded, "float32 (recorded, GCC 12 -O3)", "instructions")


def _float_instructions(lstm: QuantizedLstm, inputs: Ints, expected: Ints) -> float:
    network = dequantize(lstm)
    parts = (network.weights.transpose(1, 2, 0), network.bias.T, network.head, network.head_bias[0])
    initializer = ", ".join(map(_braced, (*parts, to_float(inputs, SIGNAL_BITS))))
    macros = {
        "INPUTS": _INPUTS,
        "HIDDEN": lstm.hidden,
        "STEPS": _STEPS,
        "NETWORK": f"{{{initializer}}}",
    }
    sources = {
        "float_lstm.c": Path(__file__).with_name("float_lstm.c").read_text(),
        "network.h": "".join(f"#define {name} {value}\n" for name, value in macros.items()),
    }
    run = count_instructions(sources, "cortex-m4", 4 * _STEPS, [*_FPU, "-O3", "-ffast-math"])
    assert np.allclose(np.frombuffer(run.output, np.float32), expected[:, 0] / CERTAIN, atol=0.002)
    return run.instructions[0] / _STEPS


def _braced(values: Floats) -> str:
    return "{" + ", ".join(map(_braced, values)) + "}" if values.ndim else f"{values:.8e}F"


def _memory(cpu: Core, lstm: QuantizedLstm) -> Iterator[Figure]:
    ours = measure_footprint(lstm_sources(lstm, 1), cpu)
    name = f"LSTM with weights on {cpu.replace('_', '-')}, hidden {lstm.hidden}"
    yield Figure(name, ours.flash_bytes, _CMSIS_FLASH_BYTES, _CMSIS, "B of flash", "at most 4,096")
    yield Figure(name, ours.ram_bytes, _CMSIS_RAM_BYTES, _CMSIS, "B of RAM", "at most 256")


def _error() -> Iterator[Figure]:
    """Of a trained network, on its held-out streams: random weights would flatter it."""
    report = train_quake_agent().report
    assert report is not None
    name, loss = "largest hidden-state error against float", report.quantization
    same, trained = f"{name}, same weights", f"{name}, weights as trained"
    yield Figure(same, loss.arithmetic_error, _CMSIS_ERROR, _CMSIS, "of ±1", "under 0.002")
    yield Figure(trained, loss.total_error, None, None, "of ±1")
