"""The commented fleet files that `foreshock init` writes, which also define the default flows."""

import re
import tomllib
from pathlib import Path
from typing import Literal

from jinja2 import Environment, PackageLoader

from foreshock.fleet.schema import FleetFile
from foreshock.fleet.wire.messages import MAX_FLEET_NAME
from foreshock.flow import FlowSpec
from foreshock_codegen.errors import InputError
from foreshock_codegen.files import validate

Template = Literal["quake", "river"]

RIVER_SERIES = "synthetic-series.csv"


def starter_text(name: str = "fleet", template: Template = "quake") -> str:
    safe_name = re.sub(r"[^A-Za-z0-9_.-]+", "-", name).strip("-")[:MAX_FLEET_NAME] or "fleet"
    templates = Environment(loader=PackageLoader("foreshock.fleet"), keep_trailing_newline=True)
    values = {"name": safe_name, "series": RIVER_SERIES, "quakes": template == "quake"}
    return templates.get_template(f"{template}.toml.j2").render(values)


def write_starter(file: Path, template: Template = "quake") -> None:
    """Names the fleet after the folder. Never replaces a file."""
    file.parent.mkdir(parents=True, exist_ok=True)
    write_new(file, starter_text(file.absolute().parent.name, template))


def write_new(file: Path, text: str) -> None:
    try:
        with file.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except FileExistsError:
        raise InputError(
            "it exists already", file=file, remedy="Move it away, or name another folder."
        ) from None


def default_flow(template: Template) -> FlowSpec:
    flow = validate(tomllib.loads(starter_text(template=template)), FleetFile).gateway.flow
    assert flow is not None
    return flow
