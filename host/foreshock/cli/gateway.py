"""`foreshock gateway`: what the gateway has stored."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from foreshock.cli.options import OUT_FOLDER, READINGS_FILE
from foreshock_codegen.errors import InputError

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Use the stored readings.")


@app.command()
def export(
    readings: Annotated[
        Path | None,
        typer.Argument(help="A readings file, or its folder. [default: newest in foreshock-out]"),
    ] = None,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="For series.csv and sensors.csv.")
    ] = OUT_FOLDER / "export",
) -> None:
    """Write the stored readings as the files that `foreshock agent train` reads."""
    from foreshock.cli.terminal import print_rows
    from foreshock.gateway.export import export_readings
    from foreshock.gateway.store import open_store
    from foreshock.replay.wording import count

    file = readings or _newest()
    with open_store(file / READINGS_FILE if file.is_dir() else file) as store:
        done = export_readings(store, out)
    files = shlex.join([str(done.series), "--sensors", str(done.sensors)])
    print_rows(
        [
            ("From", str(store.file)),
            ("Series", f"{done.series}: {count(done.rows, 'row')}, {count(done.gauges, 'gauge')}"),
            ("Sensors", str(done.sensors)),
            ("Next", f"foreshock agent train {files}"),
        ]
    )


def _newest() -> Path:
    if not (found := list(OUT_FOLDER.glob(f"*/{READINGS_FILE}"))):
        raise InputError(
            "no gateway has stored readings here",
            file=OUT_FOLDER,
            remedy="Run a fleet of gauges or replay a series first, or name a readings file.",
        )
    return max(found, key=lambda file: file.stat().st_mtime)
