"""OpenEEW's JSON, flat as in its archive or in `traces` as its firmware sends it."""

from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np

from foreshock.quakes.earth import Floats

MAX_PACKET_BYTES = 1 << 20
_MICRO_G_PER_GAL = 1e6 / 980.665
_Gal = Annotated[float, msgspec.Meta(ge=-1e4, le=1e4)]
_Time = Annotated[float, msgspec.Meta(ge=0, le=1e11)]


class _Trace(msgspec.Struct, kw_only=True):
    x: tuple[_Gal, ...] = ()
    y: tuple[_Gal, ...] = ()
    z: tuple[_Gal, ...] = ()
    sr: Annotated[float, msgspec.Meta(ge=10, le=1000)] | None = None


class _Body(_Trace, kw_only=True):
    device_id: str = ""
    device_t: _Time | None = None
    cloud_t: _Time | None = None
    traces: tuple[_Trace, ...] = ()
    d: "_Body | None" = None


@dataclass(frozen=True)
class Samples:
    device: str
    micro_g: Floats
    """A row for each sample, with the vertical last."""
    rate_hz: float | None
    device_time: float | None
    """Of the last sample."""
    cloud_time: float | None


def parse(payload: bytes, vertical: str) -> Samples:
    """Raises ValueError."""
    if len(payload) > MAX_PACKET_BYTES:
        raise ValueError(f"the packet has over {MAX_PACKET_BYTES:,} bytes")
    try:
        outer = msgspec.json.decode(payload, type=_Body)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise ValueError(str(error)) from error
    body = outer.d or outer
    traces = body.traces or (body,)
    if not all(0 < len(trace.x) == len(trace.y) == len(trace.z) for trace in traces):
        raise ValueError("x, y and z are empty or differ in length")
    axes = [*"xyz".replace(vertical, ""), vertical]
    gal = np.vstack([np.column_stack([getattr(each, axis) for axis in axes]) for each in traces])
    return Samples(
        body.device_id, gal * _MICRO_G_PER_GAL, body.sr or traces[0].sr, body.device_t, body.cloud_t
    )
