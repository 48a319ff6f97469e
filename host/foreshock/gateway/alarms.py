"""A gauge's onset or a zone's alert as an `Alarm`, which `site_hazard` turns into an area."""

from foreshock.fleet.alerts import Alert
from foreshock.fleet.fleet import Fleet, centre_of
from foreshock.fleet.wire import messages
from foreshock.flow import Block, Output, Packet, receives
from foreshock.gateway.fleet_blocks import NodeMessage
from foreshock.quakes.hazards import Alarm

_WORST_INTENSITY = 9.0


class FleetAlarms(Block):
    """Drills, and alerts below the fleet's threshold, raise none."""

    alarms = Output(Alarm)

    def open(self) -> None:
        self._fleet = self.context.resource(Fleet)

    @receives(NodeMessage)
    def reports(self, packet: Packet[NodeMessage]) -> None:
        name, spec = packet.value.node, self._fleet.spec
        is_onset = isinstance(packet.value.message, messages.Onset)
        if is_onset and spec.gauges and (node := spec.nodes.get(name)):
            self.alarms.emit(Alarm(name, packet.created, node.lat, node.lon))

    @receives(Alert)
    def alerts(self, packet: Packet[Alert]) -> None:
        alert, fleet = packet.value, self._fleet
        if alert.drill or alert.intensity < fleet.spec.alerts.intensity:
            return
        inside = [each for each in fleet.stations if alert.zone in fleet.zones_of(each.id)]
        place = centre_of(inside or fleet.stations)
        severity = min(1.0, alert.intensity / _WORST_INTENSITY)
        self.alarms.emit(Alarm(alert.zone, alert.time, *place, "shaking", severity))
