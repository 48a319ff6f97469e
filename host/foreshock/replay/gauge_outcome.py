"""The result of playing a series into gauges, in the series' own times."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from foreshock.gateway.timeline import Timeline
from foreshock.replay.leads import Leads, Moments, Surge, relay, score_warnings
from foreshock.replay.outcome import Outcome
from foreshock_codegen.agent.series import Sensor, Series


@dataclass(frozen=True)
class GaugeOutcome:
    run: Outcome
    timeline: Timeline
    rows: int
    readings: Path
    synthetic: bool = False

    @cached_property
    def series(self) -> Series:
        """What reached the gateway."""
        start, step_s = self.timeline.start, self.timeline.step_s
        column = {name: index for index, name in enumerate(self.run.fleet.spec.nodes)}
        values = np.full((self.rows, len(column)), np.nan)
        for reading in self.run.journal.readings:
            row = round((reading.time - start) / step_s)
            if reading.gauge in column and 0 <= row < self.rows:
                values[row, column[reading.gauge]] = reading.value
        return Series(start + step_s * np.arange(self.rows, dtype=float), tuple(column), values)

    @property
    def window_s(self) -> float:
        """A warning is true if an onset follows within two horizons."""
        return 2 * self.run.fleet.gauge_agent.horizon_steps * self.timeline.step_s

    @cached_property
    def warnings(self) -> list[tuple[str, float]]:
        predictions = self.run.journal.predictions
        return [(node, self.timeline.time_at(each.time_ms / 1000)) for node, each in predictions]

    @cached_property
    def surges(self) -> list[Surge]:
        """In order of time. One that is under way at the first row has no onset to foresee."""
        return [surge for surge in self._reported if surge.onset > self.timeline.start]

    @cached_property
    def _reported(self) -> list[Surge]:
        sensors = {sensor.id: sensor for sensor in self.run.fleet.sensors}
        onsets = (
            (self.timeline.time_at(onset.time_ms / 1000), node)
            for node, onset in self.run.journal.onsets
            if node in sensors
        )
        return [
            Surge(node, onset - self.window_s, onset, self._end(sensors[node], onset))
            for onset, node in sorted(onsets)
        ]

    @cached_property
    def agents(self) -> Leads:
        return self._score(self.warnings)

    @cached_property
    def relayed(self) -> Leads:
        """Had each node sounded whenever one of its leaders had an onset."""
        fleet = self.run.fleet
        leaders = {name: fleet.leaders_of(name) for name in fleet.spec.nodes}
        onsets = [(surge.node, surge.onset) for surge in self.surges]
        return self._score(relay(onsets, leaders, 0.0))

    def _score(self, warnings: Moments) -> Leads:
        leads = score_warnings(warnings, self._reported, self.window_s)
        return Leads({surge: leads.by_surge[surge] for surge in self.surges}, leads.false_warnings)

    def _end(self, sensor: Sensor, onset: float) -> float:
        series = self.series
        readings = series.values[:, series.names.index(sensor.id)]
        is_clear = (readings - sensor.clear) * (sensor.onset - sensor.clear) < 0
        return float(series.times[is_clear & (series.times > onset)].min(initial=math.inf))
