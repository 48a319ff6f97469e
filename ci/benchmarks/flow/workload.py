"""The work that every engine is given, and the answer that each must reach."""

import json
import random
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LINES = 200_000
KEYS = 50
WINDOW_S = 10
THRESHOLD = 0.5
_START = 1_700_000_000
_LINES_A_SECOND = 100


@dataclass(frozen=True)
class Workload:
    source: Path
    lines: int
    counts: Counter[tuple[str, float]]  # By key and start of window.
    last_kept: float  # The time of the last reading to pass the filter.

    @property
    def sink(self) -> Path:
        return self.source.with_name("counts.jsonl")

    def check_sink(self, engine: str) -> None:
        rows = map(json.loads, self.sink.read_text(encoding="utf-8").splitlines())
        found = sorted(((row["key"], row["start"]), row["count"]) for row in rows)
        if found != sorted(self.counts.items()):
            raise SystemExit(f"{engine} counted wrongly")


def write_workload(folder: Path, lines: int) -> Workload:
    chance = random.Random(0)
    counts = Counter[tuple[str, float]]()
    source, last_kept = folder / "readings.jsonl", 0.0
    folder.mkdir()
    with source.open("w", encoding="utf-8") as file:
        for index in range(lines):
            time = _START + index / _LINES_A_SECOND
            key, value = f"gauge-{chance.randrange(KEYS)}", round(chance.random(), 4)
            print(json.dumps({"time": time, "key": key, "value": value}), file=file)
            if value >= THRESHOLD:
                counts[key, time // WINDOW_S * WINDOW_S] += 1
                last_kept = time
    return Workload(source, lines, counts, last_kept)


def in_own_process(module: str, *arguments: object) -> Any:
    """Run a module of this package, and read the JSON that it prints last."""
    command = [sys.executable, "-m", f"{__package__}.{module}", *map(str, arguments)]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=600).stdout
    return json.loads(printed.splitlines()[-1])
