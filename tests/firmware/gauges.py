"""Two gauges on rules, "down" following "up". Both read 2 m a volt, and flood at 4 m."""

from dataclasses import replace
from functools import cache

import numpy as np

from foreshock.fleet import wire
from foreshock.fleet.keys import keys_of
from foreshock.fleet.wire import messages
from foreshock.fleet.wire.gauge import as_gauge
from foreshock.quakes.model import Station
from foreshock_codegen import agent
from foreshock_codegen.agent.fleet import rules_agent
from foreshock_codegen.agent.series import Edge, Sensor
from tests.firmware.support import generated_sources, starter_fleet

STEP_MS = 200
NAMES = ("up", "down")
UP, DOWN = range(2)
IDS = [wire.node_id("test", name) for name in NAMES]
CALM_M, FLOOD_M = 2.0, 4.5
COUNT_M = 2 * 3.3 / 4095


@cache
def model():
    sensors = [Sensor(name, 42, 13, onset=4.0, clear=3.0) for name in NAMES]
    return rules_agent(sensors, horizon=4, step_s=STEP_MS / 1000, edges=[Edge(*NAMES)])


def sources():
    kernel = {f"generated/{name}": text for name, text in agent.generate_c(model()).items()}
    return generated_sources() | kernel


def fleet():
    return starter_fleet().moved_to([Station(name, 42, 13) for name in NAMES])


def settings(node, site=None, reading_at=lambda volts: 2 * volts, **changes):
    own = model().nodes[node]
    words = own.site.model_copy(update=site).words()
    plain = messages.Settings(IDS[node], b"test", *(0,) * 9, words, tuple(IDS[:node]))
    keys = keys_of(starter_fleet())
    plain = replace(plain, fleet_key=keys.fleet_key, node_key=keys.node_key(IDS[node]))
    gauge = as_gauge(
        plain, step_ms=STEP_MS, valid_volts=(0.25, 3.0), reading_at=reading_at, scale=own.scale
    )
    return wire.encode_settings(replace(gauge, **changes))


def feed(nodes, node, *stretches):
    """Each stretch is metres, one value a step."""
    nodes.feed_volts(node, np.hstack(stretches) / 2, STEP_MS)


def steady(metres, seconds):
    return np.full(round(seconds * 1000 / STEP_MS), metres)


def flash_floods(count):
    """A second each, with no rise to give them away, so the agent has much to learn."""
    return np.tile([CALM_M] * 4 + [FLOOD_M], count)
