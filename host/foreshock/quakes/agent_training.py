"""Train the agent that predicts strong shaking, on synthetic earthquakes and never on a record.

Only envelopes are simulated: the peak acceleration of each step. The laws below are rough and
their scatter is wide, on purpose: one model has to serve any fleet in any region.
Arrays are [step, network, station], or the last axes of that.
"""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from foreshock_codegen import agent
from foreshock_codegen.agent import LEADERS, QuantizedAgent, Site, Streams
from foreshock_codegen.agent.formats import Floats, Ints
from foreshock_codegen.agent.streams import NOBODY, NOTHING, agent_sources, faulty_ages
from foreshock_codegen.cache import cached_folder, digest
from foreshock_codegen.errors import InputError

STEP_MS = 250

_LEVELS_PER_OCTAVE = 256
_MICRO_G = 1e-6
_ONSET_RANGE_G = (0.0005, 0.5)  # Above the noise, and reached by enough of the earthquakes.
_HORIZON_RANGE_S = (STEP_MS / 1000, 30.0)

_DEAD_BAND = 128  # Half an octave at the onset level, and wider than the noise far below it.
_HEARTBEAT_STEPS = 40
_LAG_STEPS = 12  # A wave takes some seconds from one station to the next.

_STEPS = 400
_STATIONS = 8
_NETWORKS = (900, 150, 200)  # For training, validation and test.
_DURATION_S = _STEPS * STEP_MS / 1000
_TIME_S = np.linspace(0, _DURATION_S, _STEPS, endpoint=False, dtype=np.float32)[:, None, None]


def level_of(acceleration_g: float) -> int:
    """256 to the octave, from 0 at one micro-g."""
    return round(_LEVELS_PER_OCTAVE * math.log2(max(acceleration_g / _MICRO_G, 1.0)))


def quake_site(*, onset_g: float = 0.01, clear_g: float = 0.003, horizon_s: float = 4.0) -> Site:
    """Every station's site data, for the agent that was trained with the same settings."""
    _check_range("onset_g", onset_g, *_ONSET_RANGE_G)
    _check_range("clear_g", clear_g, _MICRO_G, onset_g)
    _check_range("horizon_s", horizon_s, *_HORIZON_RANGE_S)
    return Site(
        onset_level=level_of(onset_g),
        clear_level=level_of(clear_g),
        horizon=round(horizon_s * 1000 / STEP_MS),
        dead_band=_DEAD_BAND,
        heartbeat=_HEARTBEAT_STEPS,
        lags=(_LAG_STEPS,) * LEADERS,
    )


def train_quake_agent(
    *,
    onset_g: float = 0.01,
    clear_g: float = 0.003,
    horizon_s: float = 4.0,
    hidden: int = 16,
    seed: int = 0,
    progress: Callable[[float], None] | None = None,
) -> QuantizedAgent:
    """The agent that predicts `onset_g` within `horizon_s`, from the cache if it is there."""
    site = quake_site(onset_g=onset_g, clear_g=clear_g, horizon_s=horizon_s)
    _check_range("seed", seed, 0, math.inf)

    def train(folder: Path) -> None:
        rng = np.random.default_rng(seed)
        model = agent.train_agent(
            *(synthetic_streams(count, site, rng) for count in _NETWORKS),
            step_ms=STEP_MS,
            hidden=hidden,
            seed=seed,
            progress=progress,
        )
        agent.save_agent(model, folder / "agent.json")

    key = digest([repr((site, hidden, seed)), np.__version__, *_training_code()])
    model = agent.load_agent(cached_folder("agent", key, train) / "agent.json")
    if progress:
        progress(1.0)
    return model


def _check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(
            f"the agent cannot be trained for {value:g}",
            place=name,
            remedy=f"Use a value from {low:g} to {high:g}.",
        )


def _training_code() -> list[bytes]:
    package = Path(agent.__file__).parent
    files = [Path(__file__), *sorted(package.glob("*.py")), *sorted(package.glob("*/*.[chj]*"))]
    sources = [file.read_bytes() for file in files if "__pycache__" not in file.parts]
    return sources + [text.encode() for text in agent_sources().values()]


def synthetic_streams(networks: int, site: Site, rng: np.random.Generator) -> Streams:
    """What every station of some random networks measures and hears in 100 s."""
    spacing_km = _log_uniform(rng, 5, 60, (networks, 1))
    width_km = spacing_km * math.sqrt(_STATIONS)
    places_km = rng.uniform(-0.5, 0.5, (2, networks, _STATIONS)) * width_km
    site_gain = _scatter(rng, 0.2, (networks, _STATIONS))

    power = _noise_g(networks, rng) ** 2 + _bump_g(networks, rng) ** 2
    # The second earthquake is a foreshock or an aftershock; some networks stay quiet.
    for chance in (0.8, 0.25):
        happens = rng.random((networks, 1)) < chance
        power += (happens * site_gain * _shaking_g(places_km, width_km, rng)) ** 2
    peak_g = np.sqrt(power) * _scatter(rng, _uniform(rng, 0.05, 0.15, (networks, 1)), power.shape)
    level = np.rint(_LEVELS_PER_OCTAVE * np.log2(peak_g / _MICRO_G)).clip(0).astype(np.int16)
    return _linked(level.reshape(_STEPS, -1), _nearest(places_km), site, rng)


def _noise_g(networks: int, rng: np.random.Generator) -> Floats:
    return _log_uniform(rng, 20e-6, 500e-6, (networks, 1)) * _scatter(
        rng, 0.15, (networks, _STATIONS)
    )


def _bump_g(networks: int, rng: np.random.Generator) -> Floats:
    """A door or a lorry, which one station feels alone."""
    shape = (networks, _STATIONS)
    peak_g = (rng.random(shape) < 0.25) * _log_uniform(rng, 2e-4, 0.03, shape)
    rise_s = _log_uniform(rng, 0.05, 3, shape)
    decay_s = rise_s + _log_uniform(rng, 0.1, 1, shape)
    return peak_g * _envelope(_uniform(rng, 0, _DURATION_S, shape), rise_s, 0.1, decay_s)


def _shaking_g(places_km: Floats, width_km: Floats, rng: np.random.Generator) -> Floats:
    """One earthquake in or near each network."""
    stations = places_km.shape[1:]
    event = (stations[0], 1)
    magnitude = _uniform(rng, 3, 7.5, event)
    epicentre_km = rng.normal(size=(2, *event)) * (0.4 * width_km + _log_uniform(rng, 3, 80, event))
    depth_km = _log_uniform(rng, 4, 40, event)
    distance_km = np.hypot(np.hypot(*(places_km - epicentre_km)), depth_km).astype(np.float32)

    origin_s = _uniform(rng, 0, 0.6 * _DURATION_S, event)
    p_travel_s = distance_km / _uniform(rng, 5.5, 6.8, event) * _scatter(rng, 0.01, stations)
    s_travel_s = p_travel_s * _uniform(rng, 1.65, 1.85, event)
    rupture_s = 10 ** (0.5 * (magnitude - 5)) * _scatter(rng, 0.15, event)
    rise_s = (0.1 + 0.3 * rupture_s + 0.015 * distance_km) * _scatter(rng, 0.2, stations)
    decay_s = (1 + 0.4 * rupture_s + 0.04 * distance_km) * _scatter(rng, 0.15, stations)

    s_peak_g = _median_peak_g(magnitude, distance_km) * _scatter(rng, 0.2, event)
    p_peak_g = s_peak_g * _log_uniform(rng, 0.15, 0.45, event) * _scatter(rng, 0.12, stations)
    p_wave = p_peak_g * _envelope(origin_s + p_travel_s, rise_s, 0.5 * rupture_s, 2 * decay_s)
    s_wave = s_peak_g * _envelope(origin_s + s_travel_s, rise_s, 0.5 * rupture_s, decay_s)
    return np.hypot(p_wave, s_wave)


def _median_peak_g(magnitude: Floats, distance_km: Floats) -> Floats:
    """Growth that slows with magnitude; spreading from a source of finite size; absorption."""
    source = 0.85 + 0.42 * (magnitude - 6) - 0.07 * (magnitude - 6) ** 2
    spreading = 1.35 * np.log10(np.hypot(distance_km, 10 ** (0.3 * magnitude - 1)))
    return np.asarray(10 ** (source - spreading - 0.002 * distance_km))


def _envelope(start_s: Floats, rise_s: Floats, hold_s: Floats | float, decay_s: Floats) -> Floats:
    """Zero until the start, up to one, level for a while, then a coda with a long tail."""
    age_s = _TIME_S - start_s
    coda = 1 + np.maximum(age_s - rise_s - hold_s, 0) / (3 * decay_s)
    return np.clip(age_s / rise_s, 0, 1) / (coda * coda * coda)


def _nearest(places_km: Floats) -> Ints:
    """Each node's leaders, [node, slot], as indices among the nodes of all networks."""
    apart_km = np.hypot(*(places_km[..., :, None] - places_km[..., None, :]))
    stations = np.argsort(apart_km)[..., 1 : 1 + LEADERS]
    first_nodes = _STATIONS * np.arange(len(stations))[:, None, None]
    return np.reshape(first_nodes + stations, (-1, LEADERS))


def _linked(level: Ints, leaders: Ints, site: Site, rng: np.random.Generator) -> Streams:
    """Some nodes have too few leaders, and most links are a step slow on top of their faults."""
    nodes = len(leaders)
    filled_slots = rng.choice(LEADERS + 1, (nodes, 1), p=(0.05, 0.05, 0.05, 0.85))
    slots = np.where(np.arange(LEADERS) < filled_slots, leaders, NOBODY)
    ages = faulty_ages(level.shape, rng, 0.15)
    ages += (ages != NOTHING) & (rng.random(leaders.shape) < 0.7)
    return Streams(level, (site,) * nodes, slots, ages)


def _uniform(rng: np.random.Generator, low: float, high: float, shape: tuple[int, ...]) -> Floats:
    return rng.uniform(low, high, shape).astype(np.float32)


def _log_uniform(
    rng: np.random.Generator, low: float, high: float, shape: tuple[int, ...]
) -> Floats:
    return np.exp(_uniform(rng, math.log(low), math.log(high), shape))


def _scatter(rng: np.random.Generator, decades: Floats | float, shape: tuple[int, ...]) -> Floats:
    """Log-normal factors about one."""
    return np.exp(math.log(10) * decades * rng.standard_normal(shape, np.float32))
