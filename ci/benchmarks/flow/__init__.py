"""The dataflow engine beside Bytewax, Node-RED and bare paho."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from ci.benchmarks import Figure


def figures() -> Iterator[Figure]:
    from ci.benchmarks.flow import latency, mqtt, throughput

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        delay = latency.median_ms(folder)
        yield Figure("a lone packet across five blocks", delay, None, None, "ms", "under 1")
        yield from mqtt.figures(folder)
        yield from throughput.figures(folder)
