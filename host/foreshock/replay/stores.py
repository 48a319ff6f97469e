"""The stores of a replay, which starts from nothing and leaves a real gateway's alone."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from foreshock.archive.catalogue import read_catalogue
from foreshock.archive.index import Index
from foreshock.archive.quicklooks.shelf import Look
from foreshock.archive.staging.ledger import Copy
from foreshock.archive.staging.settings import StagingSettings
from foreshock.archive.synthetic import write_demo_catalogue
from foreshock.clock import Clock
from foreshock.fleet.fleet import Fleet, centre_of
from foreshock.gateway.layout import Layout
from foreshock.gateway.stores import Stores, open_stores
from foreshock_codegen.errors import InputError

STATE_FOLDER = "replayed"
_MARK = ".made-by-replay"


@dataclass(frozen=True)
class Holdings:
    """What the gateway had ready at the end."""

    copies: tuple[Copy, ...] = ()
    failures: int = 0
    looks: tuple[Look, ...] = ()
    folder: Path | None = None
    """None if the files were not kept."""


@contextmanager
def replay_stores(
    fleet: Fleet, catalog: Path | None, out: Path | None, clock: Clock
) -> Iterator[Stores]:
    """Without a catalogue, synthetic scenes stand in. Without `out`, nothing is kept."""
    with ExitStack() as stack:
        out = out or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="foreshock-")))
        layout = Layout(out / STATE_FOLDER)
        _start_afresh(layout.folder)
        if catalog is None and not fleet.spec.gauges:
            catalog = layout.folder / "synthetic-catalog.json"
            write_demo_catalogue(catalog, *centre_of(fleet.stations), clock.now())
        index = stack.enter_context(read_catalogue(catalog) if catalog else Index(None))
        yield stack.enter_context(open_stores(_with_own_tier(fleet), layout, index, clock))


def holdings_of(stores: Stores, out: Path | None) -> Holdings:
    return Holdings(
        tuple(stores.stager.copies()),
        len(stores.stager.progress().failures),
        tuple(stores.quicklooks.looks()),
        out and out / STATE_FOLDER,
    )


def _start_afresh(folder: Path) -> None:
    if (folder / _MARK).exists():
        shutil.rmtree(folder)
    if folder.exists():
        raise InputError("no replay made it", file=folder, remedy="Move it, or give another --out.")
    folder.mkdir(parents=True)
    (folder / _MARK).touch()


def _with_own_tier(fleet: Fleet) -> Fleet:
    """And with no other origins, so that nothing is downloaded."""
    gateway = fleet.spec.gateway
    staging = StagingSettings(assets=gateway.staging.assets)
    gateway = gateway.model_copy(update={"staging": staging})
    return replace(fleet, spec=fleet.spec.model_copy(update={"gateway": gateway}))
