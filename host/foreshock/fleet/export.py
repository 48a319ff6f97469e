"""Writes a build where the user can take it."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from foreshock.fleet.build import Generated, node_settings
from foreshock.fleet.fleet import Fleet
from foreshock.fleet.image import Image
from foreshock_codegen.native import write_sources


def export_build(
    fleet: Fleet, generated: Generated, images: Mapping[str, Image], folder: Path
) -> None:
    """BOARD.elf, generated/ and settings/NODE.bin, with any odd character of a name as %XX."""
    write_sources(generated.sources, folder)
    for board, image in images.items():
        shutil.copyfile(image.elf, folder / f"{board}.elf")
    settings = folder / "settings"
    settings.mkdir(exist_ok=True)
    for name in fleet.spec.nodes:
        safe = "".join(c if c.isalnum() else quote(c, safe="") for c in name)
        (settings / f"{safe}.bin").write_bytes(node_settings(fleet, name))
