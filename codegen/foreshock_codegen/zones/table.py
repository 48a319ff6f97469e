"""Lay a plan out as the position-independent blob that docs/zones.md specifies."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

import numpy as np

from foreshock_codegen.zones.index import Leaf, Split, build_index
from foreshock_codegen.zones.patch import Patch
from foreshock_codegen.zones.planner import Cover

MAGIC = b"FSZT"
VERSION = 1
MAX_LABELS = 0xFFFF

_HEADER = struct.Struct("<4sHHII16s")
_SPLIT = struct.Struct("<iII")
_PATCH = struct.Struct("<iiHHHBBBxH")
# Records are aligned, which frees the low two bits of a reference to say what it points at.
_LEAF_TAG = 0
_SPLIT_TAGS = (1, 2)
# Fewer stripes make a smaller table, and more edges to test in each.
_VERTICES_PER_STRIPE = 3


@dataclass(frozen=True)
class Table:
    data: bytes
    worst_case_steps: int


@dataclass(frozen=True)
class _Record:
    reference: int
    worst_case_steps: int


def encode_table(covers: Sequence[Cover], model_hash: str) -> Table:
    """A label's id is its place in `covers`."""
    data = bytearray(_HEADER.size)
    patches = [(label, patch) for label, cover in enumerate(covers) for patch in cover.patches]
    records = [_append_patch(data, label, patch) for label, patch in patches]
    boxes = np.array([_box(patch) for _, patch in patches], dtype=np.int64).reshape(-1, 4)
    root = _append_node(data, build_index(boxes[:, :2], boxes[:, 2:]), records)
    identity = bytes.fromhex(model_hash)
    _HEADER.pack_into(data, 0, MAGIC, VERSION, len(covers), len(data), root.reference, identity)
    return Table(bytes(data), root.worst_case_steps)


def _box(patch: Patch) -> tuple[int, int, int, int]:
    lat, lon = patch.grid.lat, patch.grid.lon
    x, y = patch.last_cell
    return lat.origin, lon.origin, lat.start_of(y + 1), lon.start_of(x + 1)


def _append(data: bytearray, record: bytes) -> int:
    offset = len(data)
    data += _aligned(record)
    return offset


def _aligned(record: bytes) -> bytes:
    return record + bytes(-len(record) % 4)


def _append_node(data: bytearray, node: Leaf | Split, patches: Sequence[_Record]) -> _Record:
    if isinstance(node, Leaf):
        members = [patches[number] for number in node.members]
        offsets = struct.pack(f"<{len(members) + 1}I", *(each.reference for each in members), 0)
        steps = sum(each.worst_case_steps for each in members)
        return _Record(_append(data, offsets) | _LEAF_TAG, steps)
    below, rest = _append_node(data, node.below, patches), _append_node(data, node.rest, patches)
    offset = _append(data, _SPLIT.pack(node.threshold, below.reference, rest.reference))
    steps = 1 + max(below.worst_case_steps, rest.worst_case_steps)
    return _Record(offset | _SPLIT_TAGS[node.axis], steps)


def _append_patch(data: bytearray, label: int, patch: Patch) -> _Record:
    lat, lon = patch.grid.lat, patch.grid.lon
    last_x, last_y = patch.last_cell
    rings = patch.rings()
    vertices = list(chain.from_iterable(rings))
    stripe_shift = (last_y * _VERTICES_PER_STRIPE // len(vertices)).bit_length()
    stripes = _stripes(rings, stripe_shift, (last_y >> stripe_shift) + 1)
    starts = list(accumulate(map(len, stripes), initial=_PATCH.size + 2 * (len(stripes) + 1)))
    lists = _aligned(struct.pack(f"<{len(starts)}H", *starts) + b"".join(stripes))
    header = _PATCH.pack(
        *(lat.origin, lon.origin, last_y, last_x, label),
        *(lat.shift, lon.shift, stripe_shift, _PATCH.size + len(lists)),
    )
    points = b"".join(struct.pack("<HH", y, x) for x, y in vertices)
    return _Record(_append(data, header + lists + points), 1 + max(map(len, stripes)))


def _stripes(rings: list[list[tuple[int, int]]], shift: int, count: int) -> list[bytearray]:
    """For each stripe of rows, the edges that cross one of them, named by their first vertex."""
    stripes = [bytearray() for _ in range(count)]
    first = 0
    for ring in rings:
        for edge, ((_, y0), (_, y1)) in enumerate(pairwise(ring), first):
            if y0 != y1:
                for stripe in stripes[min(y0, y1) >> shift : ((max(y0, y1) - 1) >> shift) + 1]:
                    stripe.append(edge)
        first += len(ring)
    return stripes
