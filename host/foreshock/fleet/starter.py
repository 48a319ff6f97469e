"""The commented fleet.toml that `foreshock init` writes, which also defines the default flow."""

import re
import tomllib
from pathlib import Path

from jinja2 import Environment, PackageLoader

from foreshock.fleet.schema import FleetFile
from foreshock.fleet.wire.messages import MAX_FLEET_NAME
from foreshock.flow import FlowSpec
from foreshock_codegen.errors import InputError
from foreshock_codegen.files import validate


def starter_text(name: str = "fleet") -> str:
    safe_name = re.sub(r"[^A-Za-z0-9_.-]+", "-", name).strip("-")[:MAX_FLEET_NAME] or "fleet"
    templates = Environment(loader=PackageLoader("foreshock.fleet"), keep_trailing_newline=True)
    return templates.get_template("fleet.toml.j2").render(name=safe_name)


def write_starter(file: Path) -> None:
    """Names the fleet after the folder. Never replaces a file."""
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with file.open("x", encoding="utf-8") as stream:
            stream.write(starter_text(file.absolute().parent.name))
    except FileExistsError:
        raise InputError(
            "it exists already", file=file, remedy="Move it away, or name another folder."
        ) from None


def default_flow() -> FlowSpec:
    flow = validate(tomllib.loads(starter_text()), FleetFile).gateway.flow
    assert flow is not None
    return flow
