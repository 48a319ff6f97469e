"""A small fleet, and its firmware core built for the host."""

import tomllib
from functools import cache

from foreshock.fleet import build
from foreshock.fleet.fleet import Fleet
from foreshock.fleet.schema import FleetFile
from foreshock.fleet.starter import starter_text
from foreshock_codegen.files import validate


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
