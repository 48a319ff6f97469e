"""`foreshock archive serve` and `foreshock archive quicklook`."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from foreshock_codegen.errors import InputError

if TYPE_CHECKING:
    from foreshock.archive.index import Index
    from foreshock.archive.items import Key
    from foreshock.archive.quicklooks.shelf import Subject


def quicklook(
    catalog: Annotated[str, typer.Argument(help="A STAC file, a folder or an index.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="A .png, or for change a .gif.")],
    item: Annotated[list[str] | None, typer.Option(help="An item's id; may be repeated.")] = None,
    events: Annotated[
        Path | None, typer.Option(help="A feed file. Its largest earthquake is drawn.")
    ] = None,
    kind: Annotated[
        str | None,
        typer.Option(help="scene (the default for one item), mosaic, change or layers."),
    ] = None,
    layers: Annotated[
        str | None, typer.Option(help="Any of epicentre,intensity,footprints,labels, or none.")
    ] = None,
    bbox: Annotated[str | None, typer.Option(help="The view: west,south,east,north.")] = None,
    size: Annotated[int, typer.Option(help="Pixels on the longer side.")] = 1024,
    scenes: Annotated[int, typer.Option(min=1, help="The most that a mosaic shows.")] = 12,
    origin: Annotated[
        list[str] | None, typer.Option(help="A further folder or URL that assets may be read from.")
    ] = None,
) -> None:
    """Draw a scene, a mosaic, a before/after animation or an earthquake's layers."""
    from foreshock.archive.catalogue import read_catalogue
    from foreshock.archive.quicklooks.products import Product, parse_bbox
    from foreshock.archive.quicklooks.studio import compose
    from foreshock.archive.staging.settings import OriginSettings, StagingSettings
    from foreshock.archive.staging.stager import Stager
    from foreshock_codegen.files.writing import replacing

    ids = item or []
    product = Product.of(kind or ("scene" if len(ids) == 1 else "mosaic"), layers, size)
    if out.suffix.lower() != product.suffix:
        raise InputError(f"a {product.kind} picture needs a name in {product.suffix}", file=out)
    settings = StagingSettings(origins=tuple(OriginSettings(url=url) for url in origin or ()))
    with (
        read_catalogue(catalog) as index,
        tempfile.TemporaryDirectory(prefix="foreshock-quicklook-") as scratch,
        Stager(Path(scratch, "staging.sqlite"), settings, index, Path.cwd()) as stager,
        replacing(out) as draft,
    ):
        subject = _subject(index, ids, events, parse_bbox(bbox))
        picture = compose(product, subject, index, stager, max(scenes, len(ids))).draw()
        draft.write_bytes(picture.content)
    typer.echo(f"Wrote {out}")


def _subject(
    index: "Index", ids: list[str], events: Path | None, bbox: tuple[float, ...] | None
) -> "Subject":
    from foreshock.archive.quicklooks.shelf import Subject
    from foreshock.archive.quicklooks.studio import CANDIDATES
    from foreshock.archive.ranking import rank
    from foreshock.quakes.events.files import read_events

    keys = tuple(key for name in ids for key in _keys(index, name))
    if events is None:
        if not keys:
            raise InputError("there is nothing to draw", remedy="Give --item or --events.")
        return Subject(None, keys, bbox)
    event = max(read_events([events]), key=lambda each: each.mag or 0, default=None)
    if event is None:
        raise InputError("it lists no earthquake", file=events)
    ranked = keys or (each.key for each in rank(index, [event], event.time, limit=CANDIDATES).items)
    return Subject(event, tuple(ranked), bbox)


def _keys(index: "Index", name: str) -> list["Key"]:
    found = index.search(ids=[name]).entries
    if not found:
        raise InputError(f"there is no item {name!r}", remedy="`archive rank` lists the ids.")
    return [entry.item.key for entry in found]
