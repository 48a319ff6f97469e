"""Mean delivery time in the hour after an earthquake: staging, LRU, and knowing the future."""

import tempfile
from collections import Counter, OrderedDict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from ci.benchmarks import Figure
from ci.benchmarks.archive.delivery_world import EVENT, HOUR_S, Scene, World
from foreshock.archive.demand import Demand
from foreshock.archive.index import Index
from foreshock.archive.ranking import rank
from foreshock.archive.staging.policy import OPENED_AHEAD, Candidate, Move, plan
from foreshock.archive.staging.variety import after_miss, priorities

_SEEDS = 5
_REQUESTS = 600
_SAMPLE = 12_000
_CAPACITY = 100 * 10**9
_CACHE_RATE, _ARCHIVE_RATE = 1e9, 125e6  # bytes/s
_LATENCY_S = 10
_TRIGGER_S = 120
_REFRESH_S = 60
_STEP_S = 0.25

Requests = list[tuple[float, Scene]]


@dataclass(eq=False)
class Read:
    """From the archive."""

    scene: Scene
    begins: float
    done: float = 0.0
    asked: list[float] = field(default_factory=list)  # the times of the requests that wait for it


class Lru:
    """Also the frame of the other caches."""

    def __init__(self) -> None:
        self.held: OrderedDict[Scene, None] = OrderedDict()
        self.reads: list[Read] = []

    def mean_delivery(self, requests: Requests) -> float:
        coming, now = deque(requests), 0.0
        times: list[float] = []
        while len(times) < len(requests):
            self.prefetch(now)
            while coming and coming[0][0] <= now:
                scene = coming.popleft()[1]
                self.observe(scene, now)
                if scene in self.held:
                    self.held.move_to_end(scene)
                    times.append(scene.size / _CACHE_RATE)
                else:
                    self.fetch(scene, now).asked.append(now)
            now += _STEP_S
            for read in self._advance(now):
                times += [max(now - at, read.scene.size / _CACHE_RATE) for at in read.asked]
                self.keep(read)
        return fmean(times)

    def prefetch(self, now: float) -> None:
        """LRU has no foresight."""

    def observe(self, scene: Scene, now: float) -> None:
        """LRU counts nothing."""

    def fetch(self, scene: Scene, now: float) -> Read:
        return next((r for r in self.reads if r.scene is scene), None) or self.begin(scene, now)

    def begin(self, scene: Scene, now: float) -> Read:
        self.reads.append(Read(scene, now + _LATENCY_S))
        return self.reads[-1]

    def keep(self, read: Read) -> None:
        self.held[read.scene] = None
        while sum(scene.size for scene in self.held) > _CAPACITY:
            self.held.popitem(last=False)

    def flowing(self, now: float) -> list[Read]:
        return [read for read in self.reads if read.begins < now]

    def _advance(self, now: float) -> list[Read]:
        flowing = self.flowing(now)
        for read in flowing:
            read.done += _ARCHIVE_RATE * _STEP_S / len(flowing)
        self.reads = [read for read in self.reads if read.done < read.scene.size]
        return [read for read in flowing if read.done >= read.scene.size]


class Clairvoyant(Lru):
    def __init__(self, requests: Requests) -> None:
        super().__init__()
        self._needed = deque(dict.fromkeys(scene for _, scene in requests))
        self._last_use = {scene: time for time, scene in requests}

    def prefetch(self, now: float) -> None:
        """Three reads at once hide the archive's latency."""
        for scene in [scene for scene in self.held if self._last_use[scene] < now - _STEP_S]:
            del self.held[scene]
        taken = sum(scene.size for scene in (*self.held, *(read.scene for read in self.reads)))
        if now >= _TRIGGER_S and self._needed and len(self.reads) < 3 and taken + 1e9 <= _CAPACITY:
            scene = self._needed.popleft()
            if scene not in self.held and self._last_use[scene] > now:
                self.fetch(scene, now)


class Staging(Lru):
    """The product's priorities and plans, carried out as its mover and its spools do."""

    def __init__(self, world: World, index: Index, demand: Demand) -> None:
        super().__init__()
        self._index, self._demand = index, demand
        self._scenes = {scene.key[1]: scene for scene in world.scenes}
        self._scores: dict[str, float] = {}
        self._moves: list[Move] | None = None
        self._rank_at: float = _TRIGGER_S
        self._copying: Read | None = None
        self._missed: dict[Scene, float] = {}
        self._at_hand: set[Scene] = set()  # in `held` too, but in a spool and not yet in the tier

    def observe(self, scene: Scene, now: float) -> None:
        self._demand.record(scene.key, EVENT.time + now)

    def flowing(self, now: float) -> list[Read]:
        begun = super().flowing(now)
        users = [read for read in begun if read.asked]
        if users and not self._at_hand:
            return users
        return [read for read in begun if read.asked or read is self._copying]

    def keep(self, read: Read) -> None:
        self.held[read.scene] = None
        if read is self._copying:
            self._copying = None
        else:
            self._at_hand.add(read.scene)
            self._moves = None

    def prefetch(self, now: float) -> None:
        if self._rank_at <= now < HOUR_S:
            self._scores = self.scores(EVENT.time + now)
            self._rank_at, self._moves = now + _REFRESH_S, None
        if self._copying is None:
            self._move(now)

    def scores(self, time: float) -> dict[str, float]:
        ranking = rank(self._index, [EVENT], time, self._demand.weights(time))
        return {key[1]: score for key, score in priorities(ranking.items)}

    def _move(self, now: float) -> None:
        if self._moves is None:
            self._missed = {scene: at for scene, at in self._missed.items() if scene in self.held}
            self._missed |= dict.fromkeys(self._at_hand, now)
            self._moves = list(plan(self._candidates(now), [_CAPACITY]))
            for scene in self._at_hand:
                if Move(scene.key[1], 0) not in self._moves:
                    del self.held[scene]
            self._at_hand.clear()
        while self._moves and self._copying is None:
            move = self._moves.pop(0)
            scene = self._scenes[move.id]
            if move.tier is None:
                del self.held[scene]
            elif scene not in self.held:
                self._copying = self.fetch(scene, now)
        coming = [self._scenes[move.id] for move in self._moves if move.tier is not None]
        ahead = [self.fetch(scene, now) for scene in coming[:OPENED_AHEAD]]
        self.reads = [r for r in self.reads if r.asked or r is self._copying or r in ahead]

    def _candidates(self, now: float) -> Iterator[Candidate]:
        for name, score in ({scene.key[1]: 0.0 for scene in self.held} | self._scores).items():
            scene = self._scenes[name]
            least = after_miss(now - self._missed[scene]) if scene in self._missed else 0.0
            at_hand = scene in self._at_hand
            tier = 0 if scene in self.held and not at_hand else None
            yield Candidate(name, scene.size, max(score, least), tier, at_hand)


class KnowsTheOdds(Staging):
    """Staging with a perfect ranking: each scene's share of other requests for the same rupture."""

    def __init__(self, seed: int, world: World, index: Index, demand: Demand) -> None:
        super().__init__(world, index, demand)
        counts = Counter(scene.key[1] for _, scene in World(seed).requests(_SAMPLE))
        self._expected = {name: count * _REQUESTS / _SAMPLE for name, count in counts.items()}

    def scores(self, time: float) -> dict[str, float]:
        return self._expected


def simulate(seed: int, count: int = _REQUESTS) -> tuple[float, ...]:
    """Mean seconds with staging, LRU, the odds known, foresight, and if every request hit."""
    world = World(seed)
    requests = world.requests(count)
    with (
        tempfile.TemporaryDirectory() as folder,
        Index() as index,
        Demand(Path(folder, "demand.sqlite")) as demand,
    ):
        index.put(scene.entry() for scene in world.scenes)
        ours = Staging(world, index, demand).mean_delivery(requests)
        odds = KnowsTheOdds(seed, world, index, demand).mean_delivery(requests)
    floor = fmean(scene.size / _CACHE_RATE for _, scene in requests)
    bound = Clairvoyant(requests).mean_delivery(requests)
    return ours, Lru().mean_delivery(requests), odds, bound, floor


def figures() -> Iterator[Figure]:
    runs = [simulate(seed) for seed in range(_SEEDS)]
    ours, lru, odds, bound, floor = map(fmean, zip(*runs, strict=True))
    name = "mean delivery time in the first hour"
    yield Figure(name, ours, lru, "LRU cache of equal size", "s", "a fifth of LRU's")
    yield Figure(f"{name}, beside a perfect ranking", ours, odds, "cache that knows the odds", "s")
    yield Figure(f"{name}, beside the bound", ours, bound, "cache that knows the future", "s")
    yield Figure(f"{name}, beside the floor", ours, floor, "every request a hit", "s")
    avoidable = (ours - floor) / (lru - floor)
    yield Figure(f"{name}, above the floor", avoidable, None, None, "of LRU's")
    worst = max(run[0] / run[1] for run in runs)
    yield Figure(f"{name}, worst of {_SEEDS} regions", worst, None, None, "of LRU's")
