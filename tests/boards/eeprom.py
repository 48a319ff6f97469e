"""Storage for the core that remembers its writes, and so what a power cut could have left."""

STORAGE = """
    typedef struct {
        const uint32_t *words;
        bool (*is_idle)(void *);
        void (*write)(void *, const uint32_t *, uint32_t);
        void *context;
    } fs_storage;
    typedef struct { const uint8_t *bytes; size_t size; } fs_block;
"""


class Eeprom:
    """Words whose index is in `worn` keep their value."""

    def __init__(self, core, words, worn=()):
        ffi = core.ffi
        self._before, self.worn = list(words), worn
        self.words = ffi.new("uint32_t[]", self._before)
        self.writes = []
        self._callbacks = (
            ffi.callback("bool(void *)", lambda _: True),
            ffi.callback("void(void *, const uint32_t *, uint32_t)", self._write),
        )
        self.storage = ffi.new("fs_storage *", (self.words, *self._callbacks))

    def _write(self, _, place, word):
        index = place - self.words
        if index not in self.worn:
            self.words[index] = word
            self.writes.append((index, word))

    def cuts(self):
        """The memory with each write in turn not begun, erased, half done, and done."""
        words = list(self._before)
        for index, word in self.writes:
            for torn in (words[index], 0, 2**32 - 1, word & 0x5A5A5A5A, word):
                words[index] = torn
                yield list(words)
