"""The workload in Bytewax. Run with a source and a sink, it prints the CPU seconds taken."""

import json
import sys
import time
from datetime import UTC, datetime, timedelta
from importlib import import_module
from pathlib import Path
from typing import Any

from ci.benchmarks.flow.workload import THRESHOLD, WINDOW_S

_BATCH = 1000
_EPOCH = datetime.fromtimestamp(0, UTC)


def _dataflow(source: Path, sink: Path) -> Any:
    # By name, so that this file checks alike on the Pythons for which Bytewax has no wheel.
    op, windowing, files, dataflow = (
        import_module(f"bytewax.{name}")
        for name in ("operators", "operators.windowing", "connectors.files", "dataflow")
    )
    flow = dataflow.Dataflow("counts")
    lines = op.input("read", flow, files.FileSource(source, batch_size=_BATCH))
    records = op.map("parse", lines, json.loads)
    kept = op.filter("filter", records, lambda record: record["value"] >= THRESHOLD)
    scaled = op.map("map", kept, lambda record: {**record, "level": record["value"] * 100})
    # A system clock that stands still leaves the watermark to the events alone, as ours is.
    clock = windowing.EventClock(
        lambda record: datetime.fromtimestamp(record["time"], UTC),
        wait_for_system_duration=timedelta(0),
        now_getter=lambda: _EPOCH,
        to_system_utc=lambda _: None,
    )
    windows = windowing.TumblingWindower(timedelta(seconds=WINDOW_S), align_to=_EPOCH)
    counts = windowing.count_window("count", scaled, clock, windows, lambda record: record["key"])
    op.output("write", op.map("format", counts.down, _row), files.FileSink(sink))
    return flow


def _row(counted: tuple[str, tuple[int, int]]) -> tuple[str, str]:
    key, (window, count) = counted
    return key, json.dumps({"key": key, "start": window * WINDOW_S, "count": count})


if __name__ == "__main__":
    run = import_module("bytewax.testing").run_main
    counting = _dataflow(*map(Path, sys.argv[1:]))
    began = time.process_time()
    run(counting)
    print(time.process_time() - began)
