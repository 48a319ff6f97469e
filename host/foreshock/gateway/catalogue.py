"""The catalogue that fleet.toml names."""

from pathlib import Path

from foreshock.fleet.fleet import Fleet
from foreshock_codegen.errors import InputError


def catalogue_source(fleet: Fleet) -> str | None:
    """A URL, or a path from the working folder."""
    path = named_catalogue(fleet)
    return str(path) if path else fleet.spec.gateway.catalog


def named_catalogue(fleet: Fleet) -> Path | None:
    """None for a URL too, which only a running gateway fetches."""
    catalog = fleet.spec.gateway.catalog
    if catalog is None or catalog.startswith(("http://", "https://")):
        return None
    path = fleet.folder / Path(catalog).expanduser()
    if not path.exists():
        raise InputError(
            f"there is no {path}",
            file=fleet.file,
            place="gateway.catalog",
            remedy="Give the path of a STAC file, from this file's folder, or leave the key out.",
        )
    return path
