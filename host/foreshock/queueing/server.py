"""One station on its own: Poisson arrivals, and servers that break down and later resume."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foreshock.queueing.levels import Complex, Levels, solve_levels
from foreshock.queueing.model import Station
from foreshock.queueing.solution import Method, StationFigures


@dataclass(frozen=True)
class Server:
    """A station, with jobs that it routes straight back to itself folded into one longer job.

    Folding leaves the number in the station unchanged, and keeps Poisson arrivals Poisson.
    """

    station: Station
    visit_rate: float
    repeats: float  # The share routed straight back.

    @property
    def rate(self) -> float:
        return self.visit_rate * (1 - self.repeats)

    @property
    def repair_time(self) -> float:
        return 1 / self.station.repair_rate if self.station.repair_rate else 0.0

    @property
    def availability(self) -> float:
        return 1 / (1 + self.station.failure_rate * self.repair_time)

    @property
    def completion_time(self) -> float:
        """From the start of a job's service to its end, repairs included."""
        return 1 / (self.station.service_rate * (1 - self.repeats) * self.availability)

    @property
    def service_scv(self) -> float:
        return self.repeats + (1 - self.repeats) * self.station.service_scv

    @property
    def completion_scv(self) -> float:
        repairs = 2 * (1 - self.availability) * self.repair_time / self.completion_time
        return self.service_scv + repairs

    @property
    def capacity(self) -> float:
        return self.station.servers / self.completion_time

    @property
    def utilisation(self) -> float:
        return self.rate / self.capacity

    @property
    def is_jackson(self) -> bool:
        return self.station.service_scv == 1 and self.station.failure_rate == 0

    def unsolved(self, method: Method) -> StationFigures:
        return StationFigures(method, self.visit_rate, self.availability, self.utilisation)

    def solved(self, method: Method) -> StationFigures:
        """Exact for Poisson arrivals, unless several servers have general service."""
        if self.station.servers == 1:
            return self._from_times(method, *self._one_server())
        return self._from_times(method, *self._several_servers())

    def with_means(
        self, method: Method, p_empty: float, in_system: float, in_queue: float
    ) -> StationFigures:
        queueing = in_queue / self.rate
        return self._from_times(method, p_empty, queueing, in_system / self.rate - queueing)

    def completion_transform(self, s: Complex) -> Complex:
        """The Laplace transform of the completion time."""
        station = self.station
        work = s * (1 + station.failure_rate * self.repair_time / (1 + s * self.repair_time))
        work = work / station.service_rate
        scv = station.service_scv
        once = np.exp(-np.log(1 + scv * work) / scv if scv > 1e-6 else -work)
        return np.asarray((1 - self.repeats) * once / (1 - self.repeats * once))

    def wait_transform(self, s: Complex) -> Complex:
        """Of the time until work on a job starts. Several servers are taken as exponential."""
        repair = 1 / (1 + s * self.repair_time)
        if self.station.servers > 1:
            # The jobs in the queue are those that came during one wait, which links the two laws.
            queued = self._levels.queue_series(1 - s / self.rate)
            up, down = self._levels.free.sum(axis=0)
            return np.asarray(up + down * repair + queued)
        first = 1 - self._found_down() * (1 - repair)
        spread = self.rate * (1 - first) + s * first
        queued = s - self.rate * (1 - self.completion_transform(s))
        return np.asarray(self._one_server()[0] * spread / queued)

    @cached_property
    def shape_wait(self) -> float:
        """The mean that goes with `wait_transform`."""
        if self.station.servers > 1:
            return self._levels.in_queue / self.rate + self._levels.free_but_down * self.repair_time
        _, queueing, at_server = self._one_server()
        return queueing + at_server - self.completion_time

    def _from_times(
        self, method: Method, p_empty: float, queueing: float, at_server: float
    ) -> StationFigures:
        return StationFigures(
            method,
            self.visit_rate,
            self.availability,
            self.utilisation,
            p_empty=p_empty,
            in_system=self.rate * (queueing + at_server),
            in_queue=self.rate * queueing,
            time_in_system=(1 - self.repeats) * (queueing + at_server),
            time_in_queue=(1 - self.repeats) * queueing,
        )

    def _one_server(self) -> tuple[float, float, float]:
        """P(empty), the time in the queue and the time at the server, by Pollaczek-Khinchine."""
        load, completion = self.utilisation, self.completion_time
        wait = completion * load / (1 - load) * (1 + self.completion_scv) / 2
        # A server that fails while idle makes the first job of a busy period wait for the repair,
        # which is an M/G/1 queue with a set-up time.
        set_up = self._found_down() * self.repair_time
        stretch = 1 + self.rate * set_up
        queueing = wait + self.rate * set_up * (completion + self.repair_time) / stretch
        return (1 - load) / stretch, queueing, (completion + set_up) / stretch

    def _several_servers(self) -> tuple[float, float, float]:
        levels = self._levels
        in_queue = levels.in_queue
        if self.service_scv != 1:
            # Allen-Cunneen, applied only to the part of the queue that outages don't cause.
            reliable = Station(servers=self.station.servers, service_rate=1 / self.completion_time)
            in_queue += (self.service_scv - 1) / 2 * solve_levels(reliable, self.rate).in_queue
        at_server = self.completion_time + levels.free_but_down * self.repair_time
        return levels.p_empty, in_queue / self.rate if self.rate else 0.0, at_server

    @cached_property
    def _levels(self) -> Levels:
        folded = {"service_rate": self.station.service_rate * (1 - self.repeats)}
        return solve_levels(self.station.model_copy(update=folded), self.rate)

    def _found_down(self) -> float:
        """The chance that a job which finds the station empty also finds it broken."""
        if self.station.fails == "busy":
            return 0.0
        failures = self.station.failure_rate
        return failures * self.repair_time / (1 + (failures + self.rate) * self.repair_time)
