"""Every message, and the settings that a node stores.

A field may be appended within a version, since readers ignore bytes after the last one that they
know. Times named `time_ms` are UTC milliseconds since 1970; positions are in 1e-7 degree.
"""

from dataclasses import dataclass
from typing import Annotated

from foreshock.fleet.wire.fields import I16, I32, I64, U8, U16, U32, Array, Id, Integer, RingId

WIRE_VERSION = 1
SETTINGS_VERSION = 1

MAX_FLEET_NAME = 32
MAX_LEADERS = 3
MAX_ZONES_PER_NODE = 8
MAX_HIDDEN = 64
MAX_SITE_WORDS = 32
SHORTEST_STEP_MS = 100

Carried = Annotated[bytes, Array(Integer(1), 27 + MAX_HIDDEN, bytes)]
"""A whole frame inside another, whose sender is where it came from. News is the longest."""


@dataclass(frozen=True)
class Pick:
    """The detector has triggered."""

    time_ms: I64
    clock_error_ms: U16
    lat_e7: I32
    lon_e7: I32
    ratio_q8: U16
    zones: Annotated[tuple[int, ...], Array(Integer(2), MAX_ZONES_PER_NODE)]


@dataclass(frozen=True)
class Shaking:
    """The peaks of the larger horizontal component since a pick."""

    pick_time_ms: I64
    duration_ms: U32
    acceleration_ug: U32
    velocity_um_s: U32


@dataclass(frozen=True)
class Onset:
    """A surge has begun at the sender. An accelerometer's level is 256 log2(micro-g)."""

    time_ms: I64
    level: I16


@dataclass(frozen=True)
class Prediction:
    """The sender's agent expects a surge, with a probability out of 65535."""

    time_ms: I64
    probability: U16


@dataclass(frozen=True)
class Reading:
    """A gauge's mean over the step that starts at time_ms, in millionths of its unit, if valid."""

    time_ms: I64
    valid: U8
    value_e6: I64


@dataclass(frozen=True)
class News:
    """An agent's onset, end or change of level, for its followers. See agent/agent.h."""

    kind: U8
    boot: U16
    step: U16
    height: I16
    verdict: U8
    hidden: Annotated[tuple[int, ...], Array(Integer(1, signed=True), MAX_HIDDEN)]


@dataclass(frozen=True)
class ZonePick:
    """A pick inside a zone, on its way to the zone's owner or passed on by it."""

    zone: U16
    station: Id
    time_ms: I64


@dataclass(frozen=True)
class Health:
    """A node's heartbeat. Counts run from boot."""

    lat_e7: I32
    lon_e7: I32
    listening: U8
    leaves: U8
    samples: U32
    picks: U32
    onsets_heard: U32
    dropped: U32
    malformed: U32
    news_told: U32 = 0
    news_heard: U32 = 0
    probability: U16 = 0
    saves: U16 = 0
    fallbacks: U16 = 0
    restored: U8 = 0


@dataclass(frozen=True)
class TimeRequest:
    """A node asks the gateway for UTC."""

    local_ms: U32


@dataclass(frozen=True)
class TimeReply:
    """The gateway's answer, with the request's local time echoed."""

    local_ms: U32
    time_ms: I64


@dataclass(frozen=True)
class Beacon:
    """The sender offers itself as the way into the ring."""


@dataclass(frozen=True)
class Join:
    """Routed towards the joiner's own id; every node on the way tells it of some peers."""

    joiner: Id
    hops: U8


@dataclass(frozen=True)
class Peers:
    """Nodes that the sender knows. A welcome is the leaf set that ends a join."""

    welcome: U8
    ids: Annotated[tuple[bytes, ...], Array(RingId(), 16, borrowed=True)]


@dataclass(frozen=True)
class Route:
    """Carries a frame to the owner of a key."""

    key: Id
    hops: U8
    frame: Carried


@dataclass(frozen=True)
class Subscribe:
    """The sender is, or still is, the receiver's child in a topic's tree."""

    topic: Id


@dataclass(frozen=True)
class Multicast:
    """Carries a frame down a topic's tree."""

    topic: Id
    sequence: U16
    hops: U8
    frame: Carried


@dataclass(frozen=True)
class Settings:
    """What makes one node of a fleet differ from the next; stored beside the firmware."""

    id: Id
    fleet: Annotated[bytes, Array(Integer(1), MAX_FLEET_NAME, bytes)]
    lat_e7: I32
    lon_e7: I32
    sample_rate_hz: U16
    highpass_mhz: U16
    sta_ms: U32
    lta_ms: U32
    trigger_on_q8: U16
    trigger_off_q8: U16
    noise_floor_ug: U16
    site: Annotated[tuple[int, ...], Array(Integer(2, signed=True), MAX_SITE_WORDS)]
    leaders: Annotated[tuple[bytes, ...], Array(RingId(), MAX_LEADERS)]
    warning_pin: U8 = 1
    # With a step, the node is a gauge. Its input is valid from low_uv to high_uv, where it stands
    # for these values, in millionths of its unit, and these levels of the agent.
    step_ms: U32 = 0
    low_uv: U32 = 0
    high_uv: U32 = 0
    low_value_e6: I64 = 0
    high_value_e6: I64 = 0
    low_level: I64 = 0
    high_level: I64 = 0


Message = (
    Pick
    | Shaking
    | Onset
    | Prediction
    | Reading
    | News
    | ZonePick
    | Health
    | TimeRequest
    | TimeReply
    | Beacon
    | Join
    | Peers
    | Route
    | Subscribe
    | Multicast
)

KINDS: dict[type[Message], int] = {
    Pick: 1,
    Shaking: 2,
    Onset: 3,
    Prediction: 4,
    ZonePick: 5,
    Health: 6,
    Reading: 7,
    News: 8,
    TimeRequest: 16,
    TimeReply: 17,
    Beacon: 32,
    Join: 33,
    Peers: 34,
    Route: 35,
    Subscribe: 36,
    Multicast: 37,
}
