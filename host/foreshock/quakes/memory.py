"""What an associator needs to go on after a restart, in types that a flow can store."""

from dataclasses import dataclass, field

from foreshock.flow import packet_type
from foreshock.quakes.bulletin import Bulletin
from foreshock.quakes.matching import Match
from foreshock.quakes.model import Event, Heartbeat, Pick, Shaking
from foreshock.quakes.network import MEMORY_S, Network
from foreshock.quakes.solver import Solver
from foreshock.quakes.travel import Ray


@packet_type("quakes.followed")
@dataclass(frozen=True)
class Followed:
    arrivals: tuple[tuple[Pick, int], ...]  # with their rays
    score: float
    reported: Event | None


@dataclass
class Memory:
    stations: list[Heartbeat] = field(default_factory=list)  # when each was first and last heard
    picks: list[Pick] = field(default_factory=list)
    reports: list[Shaking] = field(default_factory=list)
    earthquakes: list[Followed] = field(default_factory=list)
    serial: int = 0


def remember(network: Network, bulletin: Bulletin) -> Memory:
    """Only what is recent, each station by its own clock, so a quiet fleet's memory is small."""
    memory = Memory(serial=bulletin.serial)
    for site in network.sites.values():
        heard = site.first_heard, site.last_heard
        memory.stations += [Heartbeat(site.id, time, *site.position) for time in heard]
        memory.picks += site.picks_between(site.last_heard - 2 * MEMORY_S, site.last_heard + 1)
    recent = set(memory.picks)
    for track in bulletin.tracks:
        match = track.solution.match
        if match.picks & recent:
            arrivals = tuple((pick, int(ray)) for pick, ray in match.arrivals)
            memory.earthquakes.append(Followed(arrivals, match.score, track.reported))
            memory.picks += [pick for pick, _ in arrivals if pick not in recent]
    memory.reports = [report for pick in memory.picks for report in network.reports(pick)]
    return memory


def recall(memory: Memory, solver: Solver, bulletin: Bulletin) -> None:
    network = solver.network
    for pick in memory.picks:
        network.add_pick(pick)
    for report in memory.reports:
        network.add_shaking(report)
    for beat in memory.stations:
        network.hear(beat.station, beat.lat, beat.lon, beat.time)
    for each in memory.earthquakes:
        match = Match(tuple((pick, Ray(ray)) for pick, ray in each.arrivals), each.score)
        bulletin.open(solver.rebuild(match)).reported = each.reported
    bulletin.serial = memory.serial
