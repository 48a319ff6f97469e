"""One packet at a time through five idle blocks, until its row is in the file."""

import json
import statistics
import time
from pathlib import Path

from foreshock.flow.runner import Runner

_PACKETS = 300
_PAUSE_S = 0.005
_FLOW = """
wires = ["parse -> filter -> map -> count", "count.results -> write"]
blocks.parse = { kind = "json" }
blocks.filter = { kind = "filter", where = "value >= 0.5" }
blocks.map = { kind = "map", fields = { level = "value * 100" } }
blocks.count = { kind = "window", key = "key", by = "count", size = 1 }
blocks.write = { kind = "file_out", path = "lone.jsonl" }
"""


def median_ms(folder: Path) -> float:
    """On the wall clock."""
    file, sink, delays = folder / "lone.toml", folder / "lone.jsonl", []
    file.write_text(_FLOW)
    sink.touch()
    with Runner(file) as runner:
        for index in range(_PACKETS):
            time.sleep(_PAUSE_S)
            line, size = json.dumps({"key": index, "value": 1}), sink.stat().st_size
            began = time.perf_counter()
            runner.engine.inject("parse", line)
            while sink.stat().st_size == size:
                if time.perf_counter() - began > 10:
                    raise SystemExit("a lone packet never reached the sink")
                runner.step()
            delays.append(time.perf_counter() - began)
    keys = [json.loads(row)["key"] for row in sink.read_text().splitlines()]
    if keys != list(range(_PACKETS)):
        raise SystemExit("lone packets were lost or reordered")
    return statistics.median(delays) * 1000
