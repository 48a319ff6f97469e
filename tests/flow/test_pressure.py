"""Order, bounds and independence, under any pattern of outages, edits and restores."""

from contextlib import ExitStack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreshock.flow import Block, Output
from foreshock_codegen.errors import ForeshockError
from tests.flow.fallible import World, flow

NAMES = ["relay1", "relay2", "keep1", "keep2"]
WIRES = ["count -> relay1 -> relay2 -> keep1", "relay1 -> keep2"]
ACTIONS = st.one_of(
    st.tuples(st.just("offer"), st.integers(1, 20)),
    st.tuples(st.sampled_from(["toggle", "set", "break"]), st.sampled_from(NAMES)),
    st.tuples(st.just("restore"), st.none()),
)


@settings(max_examples=60)
@given(st.lists(ACTIONS, max_size=25), st.integers(1, 6))
def test_outages_edits_and_restores_lose_repeat_and_reorder_nothing(actions, size):
    world, params = World(), {}
    with ExitStack() as running:
        engine = running.enter_context(world.engine(flow(*WIRES, queue_size=size)))
        for number, (action, argument) in enumerate(actions):
            if action == "offer":
                world.available += argument
            elif action == "toggle":
                world.down ^= {argument}
            elif action == "set":
                params[argument] = {"version": number + 1}
                engine.swap(flow(*WIRES, queue_size=size, **params))
            elif action == "break":
                broken = {name: {"version": -1} for name in NAMES} | {argument: {"broken": True}}
                with pytest.raises(ForeshockError, match="nothing has changed"):
                    engine.swap(flow(*WIRES, queue_size=size, **broken))
            else:
                snapshot = engine.snapshot()
                running.close()
                engine = running.enter_context(world.engine(engine.graph, restore=snapshot))
            world.run(engine)
            assert all(block.longest_queue <= size for block in engine.metrics().blocks.values())
        world.down.clear()
        world.run(engine, world.available + 2)
        counts = {name: block.state.count for name, block in engine.blocks.items()}
    assert world.kept["keep1"] == world.kept["keep2"] == list(range(world.available))
    assert counts == dict.fromkeys(["count", *NAMES], world.available)
    assert (world.letters, world.held) == ([], set())


@given(st.integers(1, 8), st.integers(0, 7))
def test_a_call_that_emits_more_than_fits_loses_nothing(size, times):
    world = World()
    world.available, world.down = 30, {"keep"}
    graph = flow("count -> repeat -> keep", repeat={"times": times}, queue_size=size)
    with world.engine(graph) as engine:
        world.run(engine, 40)
        assert engine.metrics().blocks["keep"].queue_length <= size * (times + 1)
        world.down.clear()
        world.run(engine, 40)
    assert world.kept["keep"] == [number for number in range(30) for _ in range(times)]


def test_a_dead_branch_stops_its_sibling_only_once_it_is_full_and_no_other_source():
    world = World()
    world.available, world.down = 100, {"keep1"}
    wires = "count1 -> relay -> keep1", "count1 -> keep2", "count2 -> keep3"
    with world.engine(flow(*wires, queue_size=10)) as engine:
        world.run(engine, 20)
    assert [len(world.kept[f"keep{n}"]) for n in (1, 2, 3)] == [0, 20, 100]


@given(st.sampled_from(["drop_oldest", "drop_newest"]), st.integers(1, 12), st.integers(1, 12))
def test_a_drop_policy_is_counted_and_frees_the_source(policy, size, batch):
    world = World()
    world.available, world.down = 30, {"keep1"}
    lossy = {"when_full": policy, "queue_size": size}
    graph = flow("count -> keep1", "count -> keep2", keep1=lossy, queue_size=batch)
    with world.engine(graph) as engine:
        world.run(engine, 30)
        assert world.kept["keep2"] == list(range(30))
        world.down.clear()
        world.available = 60
        world.run(engine, 31)
    survivors = range(30 - size, 30) if policy == "drop_oldest" else range(size)
    assert world.kept["keep1"] == [*survivors, *range(30, 60)]
    assert engine.metrics().blocks["keep1"].dropped == 30 - size


def test_back_pressure_and_closed_intake_hold_a_timer_source_too():
    class Tick(Block):
        out = Output(int)

        def open(self):
            self.context.call_every(1, lambda: self.out.emit(1))

    world = World()
    world.down = {"keep"}
    with world.engine(flow("tick -> keep", kinds={"tick": Tick}, queue_size=3)) as engine:
        world.run(engine, 10)
        world.down, world.intake = set(), False
        world.run(engine, 10)
        assert world.kept["keep"] == [1] * 3
        world.intake = True
        world.run(engine)
    assert world.kept["keep"] == [1] * 4


@given(st.integers(1, 6), st.sets(st.sampled_from(["relay1", "relay2", "keep"])), st.booleans())
def test_an_end_mark_comes_once_after_all_of_its_stream(size, down, restore):
    world = World()
    world.available, world.down = 5, set(down)
    wires = "count1 -> relay1 -> keep", "count1 -> relay2 -> keep", "count2 -> hold -> keep"
    graph = flow(*wires, count1={"last": 5}, queue_size=size)
    with ExitStack() as running:
        engine = running.enter_context(world.engine(graph))
        world.run(engine, 6)
        if restore:
            snapshot = engine.snapshot()
            running.close()
            engine = running.enter_context(world.engine(graph, restore=snapshot))
        world.down.clear()
        world.run(engine, 6)
        assert not engine.finished
    assert world.kept["keep ends"] == [("count1", 10)]


def test_batches_follow_the_load():
    world = World()
    with world.engine(flow("count -> relay -> keep", queue_size=100)) as engine:
        for world.available in (1, 2, 3):
            engine.step()
        assert (world.kept["keep"], engine.metrics().blocks["relay"].batch_max) == ([0, 1, 2], 1)
        world.available = 203
        assert [engine.step() for _ in range(3)] == [True, True, False]
    relay = engine.metrics().blocks["relay"]
    assert (relay.batches, relay.batch_max, relay.batch_mean) == (5, 100, pytest.approx(40.6))
