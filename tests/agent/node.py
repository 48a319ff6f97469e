"""One firmware agent, driven a call at a time, and small recorded worlds."""

from typing import NamedTuple

import numpy as np

from foreshock_codegen import native
from foreshock_codegen.agent import LEADERS, Sensor, Series, Site, Streams, generate_c
from foreshock_codegen.agent.streams import NOBODY, agent_sources

SITE = Site(onset_level=0, clear_level=-512, horizon=2)
NONE, ONSET, END, LEVEL = range(4)
CALM = -1500

_EXTRAS = """#include "agent/agent.h"
size_t agent_size = sizeof(fs_agent), saved_size = FS_AGENT_SAVED_SIZE;
const fs_lstm_weights *shipped = &fs_lstm_trained;
"""
_DECLARATIONS = """
extern size_t agent_size, saved_size;
extern void *shipped;
typedef struct { uint8_t kind; uint16_t boot, step; int16_t height; uint8_t verdict;
    int8_t hidden[16]; } news;
typedef struct { uint16_t probability; bool warning, alert; } outcome;
void fs_agent_init(void *, void *, int16_t *);
void fs_agent_sense(void *, int16_t, news *);
bool fs_agent_hear(void *, unsigned, news *);
outcome fs_agent_predict(void *);
bool fs_agent_worth_saving(void *);
void fs_agent_save(void *, uint8_t *);
bool fs_agent_restore(void *, const uint8_t *, size_t);
"""


def load_agent_library(model):
    generated = {f"generated/{name}": text for name, text in generate_c(model).items()}
    return native.load_library(agent_sources() | generated | {"extras.c": _EXTRAS}, _DECLARATIONS)


class Step(NamedTuple):
    kind: int
    verdict: int
    probability: int
    warning: bool


class CAgent:
    def __init__(self, library, site=SITE, weights=None):
        self.ffi, self.lib = library.ffi, library.lib
        self.state = self.ffi.new("uint64_t[]", self.lib.agent_size // 8 + 1)
        self.lib.fs_agent_init(self.state, weights or self.lib.shipped, site.words())

    def step(self, level):
        news = self.ffi.new("news *")
        self.lib.fs_agent_sense(self.state, level, news)
        outcome = self.lib.fs_agent_predict(self.state)
        return Step(news.kind, news.verdict, outcome.probability, outcome.warning)

    def run(self, levels):
        return Step(*np.array([self.step(level) for level in levels]).T)

    def hear(self, slot, step, height, verdict=0, boot=0):
        news = self.ffi.new("news *", (LEVEL, boot, step, height, verdict))
        return self.lib.fs_agent_hear(self.state, slot, news)

    def worth_saving(self):
        return self.lib.fs_agent_worth_saving(self.state)

    def save(self):
        block = self.ffi.new("uint8_t[]", self.lib.saved_size)
        self.lib.fs_agent_save(self.state, block)
        return bytes(block)

    def restore(self, block):
        return self.lib.fs_agent_restore(self.state, block, len(block))


def streams_from(*columns, site=SITE, ages=None):
    """The first node follows the others."""
    leaders = np.full((len(columns), LEADERS), NOBODY)
    leaders[0, : len(columns) - 1] = range(1, len(columns))
    return Streams(np.array(columns, np.int16).T, (site,) * len(columns), leaders, ages)


def valley(rows=3000, seed=0):
    """Sudden floods pass a, then b two rows later, then c; `lone` has floods of its own."""
    rng = np.random.default_rng(seed)
    rain = (rng.random((2, rows + 4)) < 0.025) * rng.uniform(4, 14, (2, rows + 4))
    river, brook = (np.convolve(each, 0.7 ** np.arange(20))[: rows + 4] for each in rain)
    values = np.stack([river[4:], river[2:-2], river[:-4], brook[4:]], axis=1)
    values += rng.normal(0, 0.1, values.shape)
    names = ("a", "b", "c", "lone")
    sensors = [Sensor(name, 48, 12 + place / 10, 7, 4) for place, name in enumerate(names)]
    return Series(3600.0 * np.arange(rows), names, values), sensors
