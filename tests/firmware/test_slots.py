"""The two-slot store, with the power cut at every word."""

import numpy as np
import pytest

from foreshock.fleet.sources import core_sources
from foreshock_codegen.native import load_library

pytestmark = pytest.mark.native

HOUR_MS = 3_600_000
_DECLARATIONS = """
    typedef struct { size_t index; uint32_t word; } fs_slots_write;
    size_t fs_slots_open(void *slots, const uint32_t *memory);
    uint8_t *fs_slots_block(void *slots);
    bool fs_slots_ready(const void *slots, uint32_t now_ms);
    void fs_slots_save(void *slots, size_t size, uint32_t now_ms);
    bool fs_slots_next(void *slots, const uint32_t *memory, fs_slots_write *write);
"""


@pytest.fixture(scope="module")
def core():
    parts = ("store/slots.", "store/crc.", "base/bytes.")
    sources = {name: text for name, text in core_sources().items() if name.startswith(parts)}
    return load_library(sources, _DECLARATIONS)


class Store:
    """A board that has just booted with `words` in its EEPROM."""

    def __init__(self, core, words=(0,) * 256):
        self.core = core
        self.memory = core.ffi.new("uint32_t[]", list(words))
        self.slots = core.ffi.new("uint32_t[]", 256)
        size = core.lib.fs_slots_open(self.slots, self.memory)
        self.found = bytes(core.lib.fs_slots_block(self.slots)[0:size])

    def save(self, block, now_ms=0):
        """Yields each word's index just after it is written."""
        lib, write = self.core.lib, self.core.ffi.new("fs_slots_write *")
        lib.fs_slots_block(self.slots)[0 : len(block)] = block
        lib.fs_slots_save(self.slots, len(block), now_ms % 2**32)
        while lib.fs_slots_next(self.slots, self.memory, write):
            self.memory[write.index] = write.word
            yield write.index


def test_new_or_garbled_memory_holds_nothing(core):
    noise = np.random.default_rng(0).integers(0, 2**32, 256).tolist()
    assert [Store(core, words).found for words in ([0] * 256, [2**32 - 1] * 256, noise)] == [
        b""
    ] * 3


def test_a_cut_at_any_word_leaves_the_old_block_or_the_new(core):
    rng = np.random.default_rng(1)
    store, old = Store(core), b""
    for size in (76, 76, 268, 1, 76):
        new = rng.bytes(size)
        for index in store.save(new):
            assert Store(core, store.memory).found in (old, new)
            torn = list(store.memory)
            torn[index] ^= int(rng.integers(1, 2**32))
            after_cut = Store(core, torn)
            assert after_cut.found == old
            for _ in after_cut.save(b"next"):
                assert Store(core, after_cut.memory).found in (old, b"next")
            assert Store(core, after_cut.memory).found == b"next"
        assert Store(core, store.memory).found == new
        old = new


def test_a_node_that_always_has_something_to_save_wears_no_word_out_in_ten_years(core):
    store, days = Store(core), 60  # The millisecond counter wraps within them.
    wear = np.zeros(256, int)
    for now_ms in range(0, days * 24 * HOUR_MS, 60_000):
        if core.lib.fs_slots_ready(store.slots, now_ms % 2**32):
            wear[list(store.save(now_ms.to_bytes(8), now_ms))] += 1
    assert 40_000 < wear.max() * 3653 / days < 50_000
