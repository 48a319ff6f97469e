import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

from foreshock_codegen import native
from foreshock_codegen.agent.footprint import CORTEX_M0PLUS
from foreshock_codegen.agent.formats import MAX_HIDDEN, MAX_INPUTS
from foreshock_codegen.agent.reference import run_lstm
from tests.agent.helpers import agent_sources, lstm_of, random_lstm, run_kernel


def assert_same_bits(lstm, inputs):
    probability, hidden = run_kernel(lstm, inputs)
    expected = run_lstm(lstm, inputs[:, None])
    np.testing.assert_array_equal(hidden, expected.hidden[:, 0])
    np.testing.assert_array_equal(probability, expected.probability[:, 0])
    return probability


@pytest.mark.native
@pytest.mark.parametrize(("inputs", "hidden"), [(8, 16), (8, 32), (3, 5), (1, 1)])
def test_kernel_gives_the_bits_of_the_reference(inputs, hidden):
    rng = np.random.default_rng(hidden)
    signal = rng.integers(-32768, 32768, (1500, inputs)) >> rng.integers(0, 6, (1500, 1))
    probability = assert_same_bits(random_lstm(hidden, inputs, hidden), signal)
    assert len(set(probability)) > 50, "a saturated network would prove little"


@pytest.mark.native
@pytest.mark.parametrize("weight", [-128, 127])
def test_largest_weights_shape_and_inputs_do_not_overflow(weight):
    def extreme(low, high, count):
        return [low if weight < 0 and low < 0 else high] * count

    inputs = np.repeat([-32768, 32767, 0, -32768], 40)[:, None].repeat(MAX_INPUTS, axis=1)
    assert_same_bits(lstm_of(extreme, MAX_INPUTS, MAX_HIDDEN), inputs)


@pytest.mark.native
def test_a_long_extreme_stream_leaves_no_trace(quake_agent):
    rng = np.random.default_rng(0)
    abuse = rng.choice([-32768, 0, 32767], (400, 8)).repeat(500, axis=0)
    quiet = np.zeros((2000, 8), int)
    quiet[:, 0] = -14_000
    _, after_abuse = run_kernel(quake_agent.lstm, np.concatenate([abuse, quiet]))
    _, fresh = run_kernel(quake_agent.lstm, quiet)
    np.testing.assert_allclose(after_abuse[-1] / 2**13, fresh[-1] / 2**13, atol=0.002)


@pytest.mark.parametrize("unit", ["agent/agent.c", "agent/features.c", "generated/lstm.c"])
def test_cortex_m0_needs_no_library_and_no_writable_global(unit):
    sources = agent_sources(random_lstm(0), 1)
    sources = {name: text for name, text in sources.items() if name == unit or name.endswith(".h")}
    flags = [*CORTEX_M0PLUS, "-fno-unwind-tables", "-c"]
    with native.compile_cached(sources, native.ZIG_CC, flags, "unit.o").open("rb") as file:
        elf = ELFFile(file)
        symbols = elf.get_section_by_name(".symtab").iter_symbols()
        needed = {symbol.name for symbol in symbols if symbol["st_shndx"] == "SHN_UNDEF"}
        writable = [each.name for each in elf.iter_sections() if each["sh_flags"] & 1]
    assert {name for name in needed if name and not name.startswith("fs_")} == set()
    assert writable == []
