"""Restarts, poison, swaps, waiting and what is measured of them."""

import random
import socket
import threading
from dataclasses import dataclass

import pytest

from foreshock.clock import VirtualClock, WallClock
from foreshock.flow import (
    Block,
    Container,
    Engine,
    Output,
    Packet,
    Unavailable,
    function_block,
    packet_type,
    receives,
)
from foreshock.flow.metrics import Moments
from foreshock.flow.packet import packet_type_named
from foreshock_codegen.errors import ForeshockError, InputError
from tests.flow.fallible import Counting, Hold, Keep, World, flow
from tests.flow.parts import collect


@pytest.fixture
def world():
    return World()


def test_back_off_doubles_and_the_outage_is_measured(world):
    world.available, world.down = 3, {"keep"}
    with world.engine(flow("count -> keep")) as engine:
        engine.step()
        world.run(engine, 10, 0.1)
        during = engine.metrics().blocks["keep"]
        world.down.clear()
        world.run(engine, 10, 0.1)
    after = engine.metrics().blocks["keep"]
    assert world.openings["keep"] == [0, 0.1, 0.3, 0.7, 1.5]
    assert (during.down, during.queue_length, during.downtime) == (True, 3, 1.0)
    assert (after.down, after.restarts, after.repairs, after.repair_mean) == (False, 4, 1, 1.5)
    assert (world.kept["keep"], after.failures, after.rejected) == ([0, 1, 2], 4, 0)


def test_a_block_that_is_unavailable_at_first_and_at_its_flush_still_finishes(world):
    class Shy(Keep):
        def open(self):
            self.world = self.context.resource(World)
            self.require_up()
            super().open()

        def flush(self):
            self.require_up()
            self.world.kept["flushed"].append(self.state.count)

    world.available, world.down = 2, {"shy"}
    with world.engine(flow("count -> shy", kinds={"shy": Shy})) as engine:
        world.run(engine)
        world.down.clear()
        world.run(engine)
        world.down.add("shy")
        engine.finish()
        assert not engine.finished
        world.down.clear()
        world.run(engine)
        assert (engine.finished, world.kept["flushed"]) == (True, [2])


@pytest.mark.parametrize(("error", "restarts"), [(KeyError, 1), (InputError, 0)])
def test_many_failures_in_a_row_restart_a_block_unless_the_input_is_bad(world, error, restarts):
    class Fussy(Counting):
        @receives(int)
        def numbers(self, packet):
            raise error("no")

    world.available = 150
    with world.engine(flow("count -> fussy", kinds={"fussy": Fussy})) as engine:
        world.run(engine, 2)
    assert [letter.packet.value for letter in world.letters] == list(range(150))
    assert engine.metrics().blocks["fussy"].restarts == restarts


def test_a_function_is_called_once_for_each_value_whatever_it_raises(world):
    calls = []

    @function_block
    def moody(number: int) -> int:
        calls.append(number)
        if number == 4 and calls.count(4) == 1:
            raise Unavailable("not now")
        if number in (1, 2):
            raise (ValueError, StopIteration)[number - 1]
        return number

    world.available = 6
    with world.engine(flow("count -> moody -> keep", kinds={"moody": moody})) as engine:
        world.run(engine, 2)
    assert (calls, world.kept["keep"]) == ([0, 1, 2, 3, 4, 4, 5], [0, 3, 4, 5])
    assert [(each.block, each.pin, each.packet) for each in world.letters] == [
        ("moody", "in", Packet(number, "count", 60)) for number in (1, 2)
    ]


def test_the_culprit_is_found_in_a_batch_that_left_no_trace(world):
    class Divide(Block):
        out = Output(int)

        @receives(int, batch=True)
        def numbers(self, batch):
            self.out.emit_many([6 // (number - 1) for number in batch.values])

    world.available = 4
    with world.engine(flow("count -> divide -> keep", kinds={"divide": Divide})) as engine:
        engine.step()
    assert (world.kept["keep"], [each.packet.value for each in world.letters]) == ([-6, 6, 3], [1])


def test_a_block_with_waiting_packets_can_be_replaced_but_not_removed(world):
    world.available, world.down = 3, {"relay"}
    with world.engine(flow("count -> relay -> keep")) as engine:
        seen = collect(engine, "relay")
        engine.step()
        with pytest.raises(InputError, match="3 packets still wait at 'relay'"):
            engine.swap(flow("count -> keep"))
        engine.swap(flow("count -> relay -> keep", relay={"kind": "repeat"}))
    assert world.kept["keep"] == seen == [0, 0, 1, 1, 2, 2]
    assert engine.metrics().wires["count.out -> relay.in"] == 0


def test_a_removed_block_gives_up_what_it_holds_ahead_of_later_packets(world):
    world.available = 3
    with world.engine(flow("count -> hold -> relay -> keep")) as engine:
        engine.step()
        engine.swap(flow("count -> keep", keep={"version": 1}))
        world.available = 5
        engine.step()
        assert world.held == {"count", "keep"}
    assert world.kept["keep"] == [0, 1, 2, 3, 4]


def test_a_block_that_is_down_is_not_removed_with_what_it_holds(world):
    class Stuck(Hold):
        def poll(self):
            if self.state.values:
                raise Unavailable("unplugged")

    with world.engine(flow("stuck -> keep", kinds={"stuck": Stuck})) as engine:
        engine.inject("stuck", 1)
        engine.step()
        with pytest.raises(InputError, match="cannot give up what it holds"):
            engine.swap(flow(keep={}))
        engine.swap(flow("stuck -> keep", stuck={"kind": "hold"}))
        engine.finish()
    assert world.kept["keep"] == [1]


def test_a_failed_swap_leaves_no_packet_timer_or_edit_of_the_blocks_it_opened(world):
    class Noisy(Block):
        out = Output(int)

        def open(self):
            self.out.emit(1)
            self.context.call_later(1, lambda: self.out.emit(2))
            self.context.edit("remove keep")

    with world.engine(flow("count -> keep")) as engine:
        wires, kinds = ("count -> keep", "noisy -> keep"), {"noisy": Noisy}
        with pytest.raises(ForeshockError, match=r"'count' could not open.*no such port"):
            engine.swap(flow(*wires, kinds=kinds, count={"broken": True}))
        world.run(engine)
        assert (world.kept["keep"], engine.take_edits()) == ([], [])
        engine.swap(flow(*wires, kinds=kinds))
        world.run(engine)
        assert (world.kept["keep"], engine.take_edits()) == ([1, 2], [("noisy", "remove keep")])


def test_a_finished_flow_does_not_flush_again_when_restored(world):
    world.available, seen = 2, []
    graph = flow("count -> hold -> keep", count={"last": 2})
    with world.engine(graph) as engine:
        engine.tap("count", lambda packet: seen.append((packet.value, packet.end)), ends=True)
        engine.step()
        assert engine.finished
    with world.engine(graph, restore=engine.snapshot()) as engine:
        engine.finish()
    assert (world.kept["keep"], seen) == ([0, 1], [(0, False), (1, False), (None, True)])


def test_saved_packets_are_not_dropped_with_their_block(world):
    world.available, world.down = 1, {"keep"}
    with world.engine(flow("count -> keep")) as engine:
        engine.step()
    with pytest.raises(ForeshockError, match=r"saved packets wait at keep\.values"):
        world.engine(flow("count -> discard"), restore=engine.snapshot())


@pytest.mark.parametrize("cause", ["socket", "thread", "timer"])
def test_wait_ends_when_there_is_work(cause):
    near, far = socket.socketpair()

    class Listen(Block):
        def open(self):
            self.context.watch(near)

    with near, far, Engine(flow(listen={}, kinds={"listen": Listen}), WallClock()) as engine:
        context, happened = engine.blocks["listen"].context, threading.Event()
        engine.step()
        if cause == "timer":
            context.call_later(0.01, happened.set)
        else:
            act = context.wake if cause == "thread" else lambda: far.send(b"x")
            threading.Timer(0.01, lambda: (happened.set(), act())).start()
        gave_up = threading.Event()
        watchdog = threading.Timer(20, lambda: (gave_up.set(), engine.wake()))
        watchdog.start()
        engine.wait(float("inf"))
        engine.step()
        watchdog.cancel()
    assert (happened.is_set(), gave_up.is_set()) == (True, False)


def test_delay_is_waiting_plus_service(world, monkeypatch):
    wall = VirtualClock(0)
    for module in ("inbox", "node"):
        monkeypatch.setattr(f"foreshock.flow.{module}.perf_counter", wall.now)

    @function_block
    def slow(number: int) -> None:
        wall.advance(2)

    with world.engine(flow("count -> slow1", "count -> slow2", kinds={"slow": slow})) as engine:
        for world.available in (1, 4):
            engine.step()
    first, second = (engine.metrics().blocks[name] for name in ("slow1", "slow2"))
    assert (first.wait_mean, first.delay_mean, first.delay_variance) == (0, 5, 3)
    assert (second.wait_mean, second.delay_mean, second.delay_max) == (5, 10, 12)


def test_the_variance_of_single_packets_is_recovered_from_batches():
    chance, moments = random.Random(1), Moments()
    for _ in range(3000):
        size = chance.randint(1, 30)
        moments.add(sum(chance.expovariate(0.5) for _ in range(size)) / size, size)
    assert (moments.mean, moments.variance_within) == pytest.approx((2, 4), rel=0.08)


def test_containers_nest_and_packet_types_keep_their_names():
    @packet_type("test.point")
    @dataclass
    class Point:
        x: int

    registered = packet_type_named("test.point")
    assert registered.from_plain(registered.to_plain(Point(3))) == Point(3)
    with pytest.raises(TypeError, match="already"):
        packet_type("test.point")(Packet)
    inner = Container(Packet(Point(x), "a", x) for x in (1, 2))
    outer = Container([Packet(inner, "b", 3), Packet(Point(4), "c", 4)])
    assert [packet.value.x for packet in outer.leaves()] == [1, 2, 4]
    assert outer.values == [inner, Point(4)]
