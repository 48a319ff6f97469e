from functools import cache

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

from ci.benchmarks.agent.mcu import Job, run_jobs
from foreshock_codegen import native
from foreshock_codegen.agent.calibrate import quantize_network
from foreshock_codegen.agent.footprint import core_flags, measure_footprint
from foreshock_codegen.agent.formats import MAX_BIAS, MAX_INPUTS, MAX_SCALE
from foreshock_codegen.agent.generate import lstm_sources, network_sources
from foreshock_codegen.agent.network import forward, zero_state
from foreshock_codegen.agent.quantize import dequantize
from foreshock_codegen.agent.reference import run_lstm, run_network
from tests.agent.kernels import random_lstm, random_stack, run_kernel, uniform_lstm


def varied_inputs(width):
    """Noise of every size, then extremes that are held until cells saturate."""
    rng = np.random.default_rng(width)
    noise = rng.integers(-32768, 32768, (100, width)) >> rng.integers(0, 6, (100, 1))
    return np.concatenate([noise, rng.choice([-32768, 32767], (4, width)).repeat(30, axis=0)])


def agent_job(lstm, inputs, *, fast=False):
    expected = run_lstm(lstm, inputs[:, None]).probability
    return Job(lstm_sources(lstm, 1, fast=fast), inputs, expected)


def stack_job(widths, dense, *, fast=False):
    network = random_stack(0, widths, dense)
    network.lstms[0].bias[1] += 5  # A long memory, which needs a wide cell.
    quantized = quantize_network(network, np.random.default_rng(0).normal(1, 1, (99, 2, widths[0])))
    assert quantized.lstms[0].cell_bits < 12
    inputs = varied_inputs(widths[0])
    expected = run_network(quantized, inputs[:, None])[:, 0]
    return Job(network_sources(quantized, fast=fast), inputs, expected)


@cache
def jobs():
    extremes = np.repeat([-32768, 32767, 0], 10)[:, None]
    widest = uniform_lstm(MAX_INPUTS, 2, -128, MAX_SCALE, MAX_BIAS)
    return {
        "agent": agent_job(random_lstm(0), varied_inputs(8)),
        "fast": agent_job(random_lstm(1, 8, 32), varied_inputs(8), fast=True),
        "smallest": agent_job(random_lstm(2, 1, 1), varied_inputs(1)),
        "tall": agent_job(random_lstm(3, 1, 128), varied_inputs(1)[:20]),
        "widest": agent_job(widest, extremes.repeat(MAX_INPUTS, axis=1)),
        "heaviest": agent_job(
            uniform_lstm(MAX_INPUTS, 2, 127, MAX_SCALE, -MAX_BIAS),
            extremes.repeat(MAX_INPUTS, axis=1),
        ),
        "stacked": stack_job((3, 7, 5), [(6, "relu"), (4, "tanh"), (3, "sigmoid"), (2, "linear")]),
        "headless": stack_job((2, 9), [], fast=True),
    }


@pytest.mark.native
def test_the_portable_path_gives_the_bits_of_the_reference():
    for name, job in jobs().items():
        header = job.sources["lstm.h"]
        _, is_agent, rest = header.partition("#define FS_LSTM_HIDDEN ")
        width = int(rest.split()[0]) + 1 if is_agent else job.expected.shape[1]
        outputs = run_kernel(job.sources, job.inputs, width)[:, -job.expected.shape[1] :]
        np.testing.assert_array_equal(outputs, job.expected.astype(np.int16), name)
    assert len(np.unique(jobs()["agent"].expected)) > 100, "saturation would prove little"


@pytest.mark.renode
@pytest.mark.parametrize(
    ("cpu", "budget"),
    [pytest.param("cortex-m4", 3350, marks=pytest.mark.long), ("cortex-m0plus", 7800)],
)
def test_the_tuned_paths_give_the_bits_of_the_reference(cpu, budget):
    outcomes = dict(zip(jobs(), run_jobs(list(jobs().values()), cpu), strict=True))
    assert [name for name, outcome in outcomes.items() if not outcome.same_bits] == []
    assert outcomes["agent"].instructions <= budget


def assert_no_drift(lstm, stream):
    """The end of a million steps is what floating point gives, and a fresh start too."""
    stream = np.resize(stream.astype(np.int16), (1_000_000, lstm.inputs))
    hidden = run_kernel(lstm_sources(lstm, 1), stream, lstm.hidden + 1)[:, :-1]
    assert -(2**13) <= hidden.min() < hidden.max() <= 2**13
    network, tail = dequantize(lstm), stream[-3000:, :, None] / np.float32(2**13)
    exact = forward(network, tail, zero_state(network, 1)).hidden[-1000:, :, 0]
    np.testing.assert_allclose(hidden[-1000:] / 2**13, exact, atol=0.002)


@pytest.mark.native
def test_a_million_extreme_steps_neither_overflow_nor_drift():
    rng = np.random.default_rng(0)
    held = rng.choice([-32768, 0, 32767], (4000, 8)).repeat(rng.integers(1, 500, 4000), axis=0)
    after = rng.integers(-8192, 8192, (1500, 8))
    assert_no_drift(random_lstm(0), np.concatenate([np.resize(held, (998_500, 8)), after]))


@pytest.mark.native
def test_a_million_real_steps_neither_overflow_nor_drift(shared_data):
    path = shared_data / "series" / "danube_flow.csv"
    flow = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 9))
    standard = (flow - flow.mean(axis=0)) / flow.std(axis=0)
    assert_no_drift(random_lstm(0), (standard * 2**13).clip(-32768, 32767))


@pytest.mark.parametrize("cpu", ["cortex_m0plus", "cortex_m4"])
@pytest.mark.parametrize("name", ["agent", "stacked", "headless"])
def test_a_kernel_needs_no_library_and_no_writable_global(name, cpu):
    path = native.compile_cached(jobs()[name].sources, native.ZIG_CC, core_flags(cpu), "unit.o")
    with path.open("rb") as file:
        elf = ELFFile(file)
        symbols = elf.get_section_by_name(".symtab").iter_symbols()
        assert {each.name for each in symbols if each["st_shndx"] == "SHN_UNDEF"} == {""}
        assert [each.name for each in elf.iter_sections() if each["sh_flags"] & 1] == []


@pytest.mark.parametrize("cpu", ["cortex_m0plus", "cortex_m4"])
def test_sixteen_units_fit_their_budget(cpu):
    footprint = measure_footprint(jobs()["agent"].sources, cpu)
    assert 4 * 16 * 24 < footprint.flash_bytes <= 4096
    assert 64 + 48 + 52 < footprint.ram_bytes <= 256


@pytest.mark.native
def test_weights_made_for_another_layout_are_refused():
    sources = lstm_sources(random_lstm(0), 1)
    other = lstm_sources(random_lstm(0), 1, fast=True)["lstm.h"].split("FS_LSTM_LAYOUT ")[1][:11]
    sources["lstm.c"] = sources["lstm.c"].replace(".layout = FS_LSTM_LAYOUT", f".layout = {other}")
    declarations = "bool fs_lstm_accepts(void *); extern const char fs_lstm_trained[1];"
    library = native.load_library(sources, declarations).lib
    assert not library.fs_lstm_accepts(library.fs_lstm_trained)
