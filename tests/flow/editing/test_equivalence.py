"""Edits that keep a flow's meaning must not show in its output."""

import random
from collections import Counter

import pytest

from foreshock.clock import VirtualClock
from foreshock.flow.runner import Runner
from foreshock_codegen.errors import ForeshockError
from tests.flow.editing.rig import write_flow
from tests.flow.parts import collect

EDITS = 1000
FLOW = """
add numbers numbers count=30000
add chain hash_chain
add fresh dedupe key="digest % 997" max_keys=100
add sorted sort by="digest" count=40
add sums window by="count" size=12 slide=4 key="key" aggregates={total="sum(digest)", n="max(n)"}
add last hash_chain
connect numbers -> chain -> fresh
connect fresh.out -> sorted
connect sorted.out -> sums
connect sums.results -> last
"""


def harmless_edit(spec, rng, name):
    wire = rng.choice([wire for wire in spec.wires if "spur" not in wire])
    source, target = wire.split(" -> ")
    choices = [
        f"set numbers at_once={rng.randint(1, 50)}",
        f"set queue_size={rng.choice([1, 7, 64, 1024])}",
        f"set fresh seconds={rng.randint(60, 990)}",
        f"set sums max_open={rng.randint(1000, 9000)}",
        f"replace {rng.choice(['chain', 'last'])} "
        f"{rng.choice(['hash_chain', 'other_chain'])} note={name}",
    ]
    if passes := [each for each in spec.blocks if each.startswith("pass")]:
        gone = rng.choice(passes)
        hops = [wire.split(" -> ") for wire in spec.wires]
        (before,) = [a for a, b in hops if b == gone]
        choices.append(
            f"remove {gone}\n" + "\n".join(f"connect {before} -> {b}" for a, b in hops if a == gone)
        )
    if len(passes) < 4:
        splice = f"connect {source} -> pass_{name} -> {target}"
        choices.append(f"add pass_{name} same; disconnect {wire}; {splice}")
    spur = f"add spur hash_chain; connect {source} -> spur"
    return rng.choice([*choices, "remove spur" if "spur" in spec.blocks else spur])


def run(folder, disturb):
    folder.mkdir()
    with Runner(write_flow(folder, FLOW), VirtualClock(0)) as runner:
        output = collect(runner.engine, "last")
        disturb(runner)
        assert not runner.engine.finished  # Every edit met a flow under load.
        runner.run()
        assert not any(block.failures for block in runner.engine.metrics().blocks.values())
    return output


def test_a_thousand_live_edits_leave_the_output_identical(tmp_path):
    rng, verbs = random.Random(1), Counter()

    def disturb(runner):
        editor = runner.editor
        while verbs.total() < EDITS:
            runner.step()
            commands = harmless_edit(editor.spec, rng, f"e{verbs.total()}")
            if rng.random() < 0.1:
                with pytest.raises(ForeshockError, match="no such port"):
                    editor.edit(f"{commands}\nreplace last unopenable", "test")
            elif editor.edit(commands, "test"):
                verbs[commands.split()[0]] += 1
                if rng.random() < 0.1:
                    runner.step()
                    verbs["undo"] += bool(editor.undo())

    undisturbed = run(tmp_path / "calm", lambda runner: None)
    assert len(undisturbed) > 5000
    assert run(tmp_path / "edited", disturb) == undisturbed
    assert min(verbs[verb] for verb in ("add", "remove", "set", "replace", "undo")) > 50
