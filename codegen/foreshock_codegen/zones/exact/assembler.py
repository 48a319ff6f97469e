"""Turn cells that won't be split into entries, and fill the tables that those point into."""

from collections import defaultdict

import numpy as np

from foreshock_codegen.zones.exact import geodesy
from foreshock_codegen.zones.exact.layout import AREA, DISC, NO, PROGRAM, SET, TIME, YES, Ints
from foreshock_codegen.zones.exact.leaves import Leaves
from foreshock_codegen.zones.exact.parity import edge_flags, link_parities
from foreshock_codegen.zones.exact.raster import Level
from foreshock_codegen.zones.exact.rules import Condition, Group, Residuals
from foreshock_codegen.zones.normal import Normal, TimeTest

_Words = tuple[int, ...]
_Links = tuple[tuple[int, _Words], ...]
"""By leaf that touches a cell: its kind of test and the operands."""


class Assembler:
    """Equal sets, tests and programs are stored once."""

    def __init__(
        self, normal: Normal, leaves: Leaves, insides: list[frozenset[int]], origin: list[float]
    ) -> None:
        """`origin` is the root grid's west, south and scale."""
        self._leaves = leaves
        self._insides = insides
        self._residuals = Residuals(normal, leaves)
        self.sets: dict[_Words, int] = {(): 0}
        self.menus: dict[tuple[_Words, _Words], int] = {}
        # No offset may be taken for NO or YES, and compilers warn of a table shorter than a test.
        self.code = [0] * 8
        self.reals = [*geodesy.series(), *origin]
        self.longest_program = 0
        self._offsets: dict[_Words, int] = {}
        self._entries: dict[tuple[int, _Links], int] = {}
        self._vertices_at = self._add_reals(leaves.vertices.ravel().tolist())
        self._discs = [self._add_reals(geodesy.disc_operands(disc)) for disc in leaves.discs]
        times = dict.fromkeys(test for term in normal.terms for test in term.when)
        self._times = {t: self._add_reals([t.start, t.end, t.period]) for t in times}

    @property
    def size(self) -> int:
        """So far, in bytes."""
        set_words = len(self.sets) + sum(map(len, self.sets))
        return 4 * (len(self.code) + set_words) + 8 * len(self.reals)

    def entries(self, level: Level) -> Ints:
        clear = level.link_counts() == 0
        insides, which = np.unique(level.inside[clear], return_inverse=True)
        entries = np.zeros(len(level), np.int64)
        entries[clear] = np.array([self.entry(n) for n in insides.tolist()], np.int64)[which]
        inside = level.inside.tolist()
        for cell, links in self._links(level).items():
            entries[cell] = self.entry(inside[cell], tuple(links))
        return entries

    def entry(self, inside: int, links: _Links = ()) -> int:
        entry = self._entries.get((inside, links))
        if entry is None:
            entry = self._entries[inside, links] = self._new_entry(inside, dict(links))
        return entry

    def _links(self, level: Level) -> dict[int, list[tuple[int, _Words]]]:
        flags = edge_flags(level, self._leaves)
        parities = link_parities(level, self._leaves, flags).astype(int).tolist()
        order = np.argsort(level.edge_link, kind="stable")
        words = (4 * (self._vertices_at + 2 * level.edge) + flags)[order].tolist()
        starts = np.searchsorted(level.edge_link[order], np.arange(len(parities) + 1)).tolist()
        cells, first_disc = level.link_cell.tolist(), self._leaves.area_count
        links: defaultdict[int, list[tuple[int, _Words]]] = defaultdict(list)
        for link, leaf in enumerate(level.link_leaf.tolist()):
            if leaf < first_disc:
                edges = words[starts[link] : starts[link + 1]]
                links[cells[link]].append((leaf, (AREA, parities[link], len(edges), *edges)))
            else:
                links[cells[link]].append((leaf, (DISC, self._discs[leaf - first_disc])))
        return links

    def _new_entry(self, inside: int, tests: dict[int, _Words]) -> int:
        rules = self._residuals.rules(self._insides[inside], frozenset(tests))
        sure = tuple(label for label, condition in rules if condition is True)
        unsure = tuple(label for label, condition in rules if condition is not True)
        if not unsure:
            return 4 * self.sets.setdefault(sure, len(self.sets)) + SET
        steps = 0

        def emit(condition: Condition, yes: int, no: int) -> int:
            nonlocal steps
            if isinstance(condition, bool):
                return yes
            if isinstance(condition, Group):
                for part in reversed(condition.parts):
                    start = emit(part, yes, no)
                    yes, no = (start, no) if condition.needs_all else (yes, start)
                return start
            subject = condition.subject
            test = (TIME, self._times[subject]) if isinstance(subject, TimeTest) else tests[subject]
            steps += 1 + len(test[3:])
            jumps = (yes, no) if condition.wanted else (no, yes)
            return self._add_code((test[0], *jumps, *test[1:]))

        program = [self.menus.setdefault((sure, unsure), len(self.menus)), len(rules)]
        for label, condition in rules:
            program += label, emit(condition, YES, NO)
        self.longest_program = max(self.longest_program, steps)
        return 4 * self._add_code(tuple(program)) + PROGRAM

    def _add_code(self, words: _Words) -> int:
        offset = self._offsets.setdefault(words, len(self.code))
        if offset == len(self.code):
            self.code += words
        return offset

    def _add_reals(self, numbers: list[float]) -> int:
        self.reals += numbers
        return len(self.reals) - len(numbers)
