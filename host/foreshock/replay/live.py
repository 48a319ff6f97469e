"""Run a fleet on emulated boards at the pace of the wall clock."""

import math
import socket
import time
from contextlib import AbstractContextManager, nullcontext, suppress

import numpy as np
from numpy.typing import NDArray

from foreshock.clock import VirtualClock
from foreshock.emulate.nodes import SAMPLE_RATE_HZ
from foreshock.fleet.fleet import Fleet, centre_of
from foreshock.quakes.synthetic import NOISE_DENSITY, Source, synthesise_motion
from foreshock.replay.catalogue import load_catalogue, named_catalogue
from foreshock.replay.lockstep import Motion, shaking
from foreshock.replay.outcome import Outcome
from foreshock.replay.progress import Progress
from foreshock.replay.rig import Emulator, Rig, open_rig
from foreshock.tools.broker import Broker, start_broker
from foreshock_codegen.errors import InputError

QUAKE_AFTER_S = 15.0
_QUAKE_DEPTH_KM = 10.0
_QUAKE_SPAN_S = 600  # The longest synthetic shaking is over by then.
_PROBE_TIMEOUT_S = 3


def run_live(
    fleet: Fleet,
    emulator: Emulator = "renode",
    *,
    seconds: float = math.inf,
    quake_mag: float | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """Sensors feel their own noise and, if asked, one synthetic earthquake. Ctrl-C ends the run."""
    progress = progress or Progress()
    catalog = named_catalogue(fleet)
    clock = VirtualClock(time.time())
    with open_rig(
        fleet,
        emulator,
        broker=first_broker(fleet),
        resources=[load_catalogue(catalog, fleet, clock.now())],
        clock=clock,
        feed=shaking(_ground_motion(fleet, quake_mag), len(fleet.stations)),
        progress=progress,
    ) as rig:
        progress.stage(f"Running, with the broker at {rig.broker.host}:{rig.broker.port}")
        began = time.monotonic()
        with suppress(KeyboardInterrupt):
            in_real_time(rig, seconds)
        metrics = rig.finish()
        times_s = rig.lockstep.elapsed_s, time.monotonic() - began
    return Outcome(fleet, rig.firmware, rig.journal, metrics, catalog is None, *times_s)


def in_real_time(rig: Rig, seconds: float) -> None:
    began = time.monotonic() - rig.lockstep.elapsed_s
    for elapsed_s in rig.run(seconds):
        time.sleep(max(0.0, began + elapsed_s - time.monotonic()))


def first_broker(fleet: Fleet) -> AbstractContextManager[Broker]:
    for index, address in enumerate(fleet.spec.brokers):
        broker = Broker(address.host, address.port)
        answers = _answers(broker)
        if address.managed and answers:
            raise InputError(
                f"something already listens on port {broker.port}",
                file=fleet.file,
                place=f"brokers[{index}].port",
                remedy="Choose another port, or set managed = false if that is your broker.",
            )
        if address.managed:
            return start_broker(broker.port)
        if answers:
            return nullcontext(broker)
    raise InputError(
        "none of them answers",
        file=fleet.file,
        place="brokers",
        remedy="Start one, or set managed = true to have Foreshock start it.",
    )


def _answers(broker: Broker) -> bool:
    try:
        socket.create_connection((broker.host, broker.port), _PROBE_TIMEOUT_S).close()
    except OSError:
        return False
    return True


def _ground_motion(fleet: Fleet, quake_mag: float | None) -> Motion:
    opening = [np.empty((0, 3))] * len(fleet.stations)
    if quake_mag is not None:
        source = Source(QUAKE_AFTER_S, *centre_of(fleet.stations), _QUAKE_DEPTH_KM, quake_mag)
        samples = _QUAKE_SPAN_S * SAMPLE_RATE_HZ
        opening = [
            synthesise_motion(station, source, SAMPLE_RATE_HZ, 0.0, samples, seed=0)
            for station in fleet.stations
        ]

    def motion(node: int, first: int, count: int) -> NDArray[np.float64]:
        shaking = opening[node][first : first + count]
        noise = np.random.default_rng([node, first]).normal(size=(count - len(shaking), 3))
        return np.concatenate([shaking, noise * NOISE_DENSITY * math.sqrt(SAMPLE_RATE_HZ / 2)])

    return motion
