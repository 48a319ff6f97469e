"""One station on its own: an M/G/1 queue whose server breaks down and resumes where it stopped."""

from dataclasses import dataclass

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
    def completion_scv(self) -> float:
        service = self.repeats + (1 - self.repeats) * self.station.service_scv
        repairs = 2 * (1 - self.availability) * self.repair_time / self.completion_time
        return service + repairs

    @property
    def utilisation(self) -> float:
        return self.rate * self.completion_time

    @property
    def is_jackson(self) -> bool:
        return self.station.service_scv == 1 and self.station.failure_rate == 0

    def unsolved(self, method: Method) -> StationFigures:
        return StationFigures(method, self.visit_rate, self.availability, self.utilisation)

    def solved(self, method: Method, arrival_scv: float) -> StationFigures:
        """Exact for Poisson arrivals (Pollaczek-Khinchine); otherwise Kingman's approximation."""
        load, completion = self.utilisation, self.completion_time
        wait = completion * load / (1 - load) * (arrival_scv + self.completion_scv) / 2
        # A server that fails while idle makes the first job of a busy period wait for the repair,
        # which is an M/G/1 queue with a set-up time.
        set_up = self._found_down() * self.repair_time
        stretch = 1 + self.rate * set_up
        at_server = (completion + set_up) / stretch
        in_queue = wait + self.rate * set_up * (completion + self.repair_time) / stretch
        return StationFigures(
            method,
            self.visit_rate,
            self.availability,
            load,
            p_empty=(1 - load) / stretch,
            in_system=self.rate * (in_queue + at_server),
            in_queue=self.rate * in_queue,
            time_in_system=(1 - self.repeats) * (in_queue + at_server),
            time_in_queue=(1 - self.repeats) * in_queue,
        )

    def _found_down(self) -> float:
        """The chance that a job which finds the station empty also finds it broken."""
        if self.station.fails == "busy":
            return 0.0
        failures = self.station.failure_rate
        return failures * self.repair_time / (1 + (failures + self.rate) * self.repair_time)
