"""A fleet of gauges made on the spot, for a series that has no fleet file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from foreshock.fleet.fleet import Fleet
from foreshock.fleet.schema import FleetFile
from foreshock.fleet.wire.messages import MAX_LEADERS
from foreshock_codegen.agent.model import load_agent
from foreshock_codegen.agent.readers import SensorsFile
from foreshock_codegen.agent.series import Edge, Sensor, Series
from foreshock_codegen.files import validate

_VOLTS = (0.2, 3.1)  # Well inside what the input can read.


def improvise_fleet(
    series: Series,
    sensors: SensorsFile,
    *,
    edges: Sequence[Edge] | None = None,
    model: Path | None = None,
) -> Fleet:
    """Each gauge's range just holds its readings. A model's sensors keep their trained levels."""
    trained = {node.id: node.sensor for node in load_agent(model).nodes} if model else {}
    chosen = {sensor.id: sensor for sensor in sensors.sensors_of(series)} | trained
    nodes = {name: _node(sensor, series, edges) for name, sensor in chosen.items()}
    document = {
        "version": 1,
        "name": "replay",
        "gauges": {"unit": "", "step_s": series.step_s},
        "nodes": nodes,
        "agent": {"model": str(model.absolute())} if model else {},
    }
    file = Path(sensors.path)
    return Fleet(validate(document, FleetFile, file=file), file)


def _node(sensor: Sensor, series: Series, edges: Sequence[Edge] | None) -> dict[str, object]:
    readings = np.append(series.values[:, np.equal(series.names, sensor.id)], sensor.onset)
    readings = np.append(readings, sensor.clear)
    reads = float(np.nanmin(readings)), float(np.nanmax(readings))
    leaders = [edge.leader for edge in edges or () if edge.follower == sensor.id]
    return {
        "lat": sensor.lat,
        "lon": sensor.lon,
        "onset": sensor.onset,
        "clear": sensor.clear,
        "calibration": {"volts": _VOLTS, "reads": reads},
        "leaders": None if edges is None else leaders[:MAX_LEADERS],
    }
