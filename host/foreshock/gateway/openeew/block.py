"""The flow's source of OpenEEW picks."""

import logging

from foreshock.fleet.openeew import OpenEewSettings
from foreshock.flow import Block, MqttConnection, Output
from foreshock.gateway.openeew import packets
from foreshock.gateway.openeew.device import Device, detector_library
from foreshock.quakes.model import Heartbeat, Pick, Shaking

log = logging.getLogger(__name__)

_DEVICE_CLOCK_ERROR_S = 0.1  # It is set by NTP.
_ARRIVAL_ERROR_S = 1.0
_UNSET_CLOCK_S = 3600.0
_MOST_WARNINGS = 100


class OpenEew(Block):
    """Listens on the gateway's brokers. After a restart each detector warms up again."""

    params: OpenEewSettings
    picks = Output(Pick)
    shaking = Output(Shaking)
    heartbeats = Output(Heartbeat)

    def open(self) -> None:
        from foreshock.quakes.record import read_stations  # It loads ObsPy.

        self._stations = read_stations(self.context.path(self.params.stations))
        self._devices: dict[str, Device] = {}
        self._warned: set[str] = set()
        detector_library()  # Compiled now, rather than when the first packet waits.
        self._connection = self.context.resource(MqttConnection)
        self._subscription = self._connection.subscribe(self.params.topics, 0)

    def poll(self) -> None:
        inbox = self._subscription.inbox
        while inbox:
            try:
                self._take(packets.parse(inbox.popleft().payload, self.params.vertical))
            except ValueError as error:
                self._warn(str(error))

    def close(self) -> None:
        self._connection.unsubscribe(self._subscription)

    def _take(self, samples: packets.Samples) -> None:
        if (station := self._stations.get(samples.device)) is None:
            raise ValueError(f"device {samples.device[:40]!r} is not in {self.params.stations}")
        rate_hz = samples.rate_hz or self.params.rate_hz
        device = self._devices.get(station.id)
        if device is None or device.stated_rate_hz != rate_hz:
            device = self._devices[station.id] = Device(station, self.params.detector, rate_hz)
        for report in device.feed(samples.micro_g, *self._time_of(samples)):
            match report:
                case Pick():
                    self.picks.emit(report)
                case Shaking():
                    self.shaking.emit(report)
                case Heartbeat():
                    self.heartbeats.emit(report)

    def _time_of(self, samples: packets.Samples) -> tuple[float, float]:
        """Of the last sample, and its error."""
        arrival = samples.cloud_time or self.context.clock.now()
        if samples.device_time and abs(samples.device_time - arrival) < _UNSET_CLOCK_S:
            return samples.device_time, _DEVICE_CLOCK_ERROR_S
        return arrival, _ARRIVAL_ERROR_S

    def _warn(self, problem: str) -> None:
        if problem not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(problem)
            log.warning("dropped an OpenEEW packet: %s", problem)
