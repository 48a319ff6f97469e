"""The files that an agent is trained from: a series, its sensors and, optionally, their edges."""

from foreshock_codegen.agent.readers.edges import read_edges
from foreshock_codegen.agent.readers.sensors import SensorsFile, read_sensors
from foreshock_codegen.agent.readers.series import SeriesFile, read_series

__all__ = ["SensorsFile", "SeriesFile", "read_edges", "read_sensors", "read_series"]
