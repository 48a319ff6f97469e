"""`foreshock doctor`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from foreshock.cli.options import JsonOption


def doctor(
    install: Annotated[
        bool,
        typer.Option("--install", help="Fetch what a replay needs now, to work offline later."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Say which tools were found, and how to get the rest."""
    from foreshock.cli.terminal import print_rows
    from foreshock.tools.survey import install_missing, survey
    from foreshock_codegen.cache import cache_root

    if install:
        install_missing()
    findings = survey()
    if as_json:
        for finding in findings:
            typer.echo(json.dumps(asdict(finding)))
        return
    rows = [
        (each.name + " (optional)" * each.optional, each.version or "missing", each.path or "")
        for each in findings
    ]
    print_rows([*rows, ("Cache", "", str(cache_root()))])
    for finding in findings:
        if finding.remedy:
            typer.echo(f"\n{finding.name}: {finding.remedy}")
