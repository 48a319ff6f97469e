"""Predictions as a wide CSV with the series' own headings and spellings of time."""

from pathlib import Path

from foreshock_codegen.agent.formats import CERTAIN, Ints
from foreshock_codegen.agent.readers import SeriesFile
from foreshock_codegen.files.writing import csv_cell, replacing


def write_predictions(path: Path, like: SeriesFile, probability: Ints) -> None:
    """`probability` is [row, sensor], of CERTAIN. Six places keep all its values apart."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as out:
        print(*map(csv_cell, (like.time_heading, *like.series.names)), sep=",", file=out)
        for time, row in like.rows.items():
            cells = ",".join(f"{each / CERTAIN:.6f}" for each in probability[row].tolist())
            print(f'"{time}"' if "," in time else time, cells, sep=",", file=out)
