"""Drives one operator through a script, cut into batches and restored from storage at will."""

from collections import defaultdict, deque

from hypothesis import settings
from hypothesis import strategies as st

from foreshock.clock import VirtualClock
from foreshock.flow import Block, Engine, FlowSpec, Output, Registry, check
from foreshock.flow.store.codec import decode, encode

quick = settings(max_examples=50, derandomize=True, deadline=None, database=None)
cuts = st.lists(st.sampled_from(["", "", "cut", "restore"]), min_size=1, max_size=12)


class Feed(Block):
    first = Output(object)
    second = Output(object)

    def poll(self):
        waiting = self.context.resource(deque)
        while waiting:
            pin, values = waiting.popleft()
            getattr(self, pin).emit_many(values)


def graph_for(kind, **params):
    wires = ["feed.first -> op"]
    if kind == "join":
        wires = ["feed.first -> op.left", "feed.second -> op.right"]
    blocks = {"feed": {"kind": "feed"}, "op": {"kind": kind, **params}}
    return check(FlowSpec(blocks=blocks, wires=wires), Registry({"feed": Feed}))


def run(kind, values, cuts=("",), **params):
    """Values by pin. A record comes `wait` seconds after the last, on the right if `right`."""
    graph, clock, waiting = graph_for(kind, **params), VirtualClock(0), deque()
    emitted = defaultdict(list)

    def start(saved):
        engine = Engine(graph, clock, resources=[waiting], restore=saved).__enter__()
        for pin in graph.blocks["op"].signature.outputs:
            engine.tap(f"op.{pin}", lambda packet, pin=pin: emitted[pin].append(packet.value))
        return engine

    engine = start(None)
    for index, value in enumerate(values):
        cut = cuts[index % len(cuts)]
        if cut or value.get("wait"):
            engine.step()
        if cut == "restore":
            if state := getattr(engine.blocks["op"], "state", None):
                assert decode(encode(vars(state))) == vars(state)
            saved = engine.snapshot()
            engine.__exit__()
            engine = start(saved)
        clock.advance(value.get("wait", 0))
        pin = "second" if value.get("right") else "first"
        if not waiting or waiting[-1][0] != pin:
            waiting.append((pin, []))
        waiting[-1][1].append(value)
    engine.finish()
    engine.__exit__()
    return emitted


@st.composite
def streams(draw):
    """Numbered records with a key, a jittered event time `t`, and their arrival time `at`."""
    step = st.tuples(st.sampled_from("ab"), st.integers(-4, 5), st.sampled_from([0, 0, 1, 4]))
    records, time, clock = [], 0, 0
    for number, (key, jump, wait) in enumerate(draw(st.lists(step, min_size=3, max_size=25))):
        time, clock = time + jump, clock + wait
        records.append({"n": number, "k": key, "t": time, "wait": wait, "at": clock})
    return records
