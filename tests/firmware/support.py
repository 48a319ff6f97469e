"""A small fleet, and its firmware core built for the host."""

import tomllib
from functools import cache
from pathlib import Path

from foreshock.fleet import build
from foreshock.fleet.fleet import Fleet
from foreshock.fleet.schema import FleetFile
from foreshock.fleet.sources import core_sources, read_sources
from foreshock.fleet.starter import starter_text
from foreshock_codegen.files import validate
from foreshock_codegen.native import load_library


@cache
def starter_fleet():
    return Fleet(validate(tomllib.loads(starter_text("test")), FleetFile))


@cache
def generated_sources():
    return build.generate(starter_fleet()).sources


def node_settings(name):
    """Settings in the fleet "test": of a starter node, or of a lone node of any other name."""
    fleet = starter_fleet()
    if name not in fleet.spec.nodes:
        school = fleet.stations[1]
        fleet = fleet.moved_to([type(school)(name, school.lat, school.lon)])
    return build.node_settings(fleet, name)


@cache
def probe():
    """The core with probe.c, which reaches the parts that have no message of their own."""
    own = read_sources(Path(__file__).parent)
    return load_library({**core_sources(), **generated_sources(), **own}, own["probe.h"])
