"""The catalogue that a run ranks."""

import tempfile
from pathlib import Path

from foreshock.archive.catalogue import Catalogue, read_catalogue
from foreshock.archive.synthetic import write_demo_catalogue
from foreshock.fleet.fleet import Fleet, centre_of
from foreshock_codegen.errors import InputError


def named_catalogue(fleet: Fleet) -> Path | None:
    """The one that fleet.toml names, if it does."""
    if fleet.spec.gateway.catalog is None:
        return None
    path = fleet.folder / Path(fleet.spec.gateway.catalog).expanduser()
    if not path.exists():
        raise InputError(
            f"there is no {path}",
            file=fleet.file,
            place="gateway.catalog",
            remedy="Give the path of a STAC file, from this file's folder, or leave the key out.",
        )
    return path


def load_catalogue(path: Path | None, fleet: Fleet, time: float) -> Catalogue:
    """Without a path, synthetic scenes round the fleet stand in."""
    if path is not None:
        return read_catalogue(path)
    with tempfile.TemporaryDirectory(prefix="foreshock-catalog-") as scratch:
        path = Path(scratch, "synthetic.json")
        write_demo_catalogue(path, *centre_of(fleet.stations), time)
        return read_catalogue(path)
