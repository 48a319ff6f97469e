"""Spreading a batch for a block with no state, or with state in dicts by partition key."""

import uuid
from collections.abc import Hashable, Iterable
from contextlib import closing
from dataclasses import fields
from operator import itemgetter
from typing import Any

from foreshock.flow.block import Block, Signature
from foreshock.flow.cluster.parcel import HomeboundError, call_on_workers, note_homebound
from foreshock.flow.cluster.understudy import Deed, Role, Understudy, handle, repeat
from foreshock.flow.packet import Batch
from foreshock.flow.spec import ClusterSpec

Tables = dict[str, dict[Any, Any]]  # The fields of a state.
Keyed = tuple[int, Hashable, Any]  # A value's place in its batch, its key, and itself.
Entered = dict[tuple[str, Hashable], int]  # Which value last put a key at the end of a table.

_END = object()


def serve(
    block: Block,
    batch: Batch[Any],
    *,
    kind: type[Block],
    signature: Signature,
    pin: str,
    spec: ClusterSpec,
) -> None:
    context = block.context
    serial = vars(block).setdefault("_cluster_serial", uuid.uuid4().hex)
    role = Role(kind, dict(block.params), context.name, context.folder.absolute(), serial)
    try:
        deeds = (_by_key if signature.state else _in_slices)(block, role, pin, batch, spec)
    except HomeboundError as why:
        note_homebound(block, why)
        handle(block, signature.inputs[pin], batch)
    else:
        repeat(block, deeds)


def deal(keys: Iterable[Hashable], partitions: int) -> dict[Hashable, int]:
    """No worker remembers a key, so each batch's keys are dealt out afresh, and evenly."""
    return {key: index % partitions for index, key in enumerate(dict.fromkeys(keys))}


def _in_slices(
    block: Block, role: Role, pin: str, batch: Batch[Any], spec: ClusterSpec
) -> list[Deed]:
    size, now = -(-len(batch) // spec.partitions), block.context.clock.now()
    calls = [(role, now, pin, batch.part(at, at + size)) for at in range(0, len(batch), size)]
    answers = call_on_workers(block, spec.where, _play_slice, calls)
    return [deed for deeds in answers for deed in deeds]


def _play_slice(role: Role, now: float, pin: str, batch: Batch[Any]) -> list[Deed]:
    return Understudy.kept(role, now).play(pin, batch)


def _by_key(block: Block, role: Role, pin: str, batch: Batch[Any], spec: ClusterSpec) -> list[Deed]:
    try:
        keys = list(map(block.partition_key, batch.values))
        owners = deal(keys, spec.partitions)
    except Exception as error:
        raise HomeboundError(f"a packet has no partition key ({error!r})") from error
    shares: dict[int, list[Keyed]] = {}
    for index, (key, value) in enumerate(zip(keys, batch.values, strict=True)):
        shares.setdefault(owners[key], []).append((index, key, value))
    state, now = vars(block)["state"], block.context.clock.now()
    tables, header = _tables(state), batch.part(0, 0)
    calls = [(role, now, pin, header, share, _share_of(tables, share)) for share in shares.values()]
    answers = call_on_workers(block, spec.where, _play_keys, calls)
    _merge(tables, owners, [(changed, entered) for _, changed, entered in answers])
    played = sorted((each for by_value, _, _ in answers for each in by_value), key=itemgetter(0))
    return [deed for _, deeds in played for deed in deeds]


def _tables(state: Any) -> Tables:
    return {field.name: getattr(state, field.name) for field in fields(state)}


def _share_of(tables: Tables, share: list[Keyed]) -> Tables:
    return {
        name: {key: table[key] for _, key, _ in share if key in table}
        for name, table in tables.items()
    }


def _play_keys(
    role: Role, now: float, pin: str, header: Batch[Any], share: list[Keyed], given: Tables
) -> tuple[list[tuple[int, list[Deed]]], Tables, Entered]:
    state_type = Signature.of(role.kind).state
    assert state_type
    state = state_type()
    for name, table in _tables(state).items():
        table.clear()
        dict.update(table, given[name])
    understudy, played, entered = Understudy(role, now, state), [], {}
    with closing(understudy.block):
        for index, key, value in share:
            # A flush may walk a table, so its order counts: see what lands behind a marker.
            tables = _tables(state)
            for table in tables.values():
                table[_END] = None
            deeds = understudy.play(pin, Batch([value], header.stream, header.created))
            played.append((index, deeds))
            for name, table in tables.items():
                if getattr(state, name) is not table or _END not in table:
                    raise HomeboundError(f"it replaces the whole of state.{name}")
                if next(reversed(table)) is not _END:
                    entered[name, key] = index
                del table[_END]
    changed, keys = _tables(state), {key for _, key, _ in share}
    if any(table.keys() - keys for table in changed.values()):
        raise HomeboundError("its state has keys that are not partition keys")
    return played, {name: dict(table) for name, table in changed.items()}, entered


def _merge(tables: Tables, keys: Iterable[Hashable], answers: list[tuple[Tables, Entered]]) -> None:
    entered = {place: index for _, each in answers for place, index in each.items()}
    for name, table in tables.items():
        latest = {key: value for changed, _ in answers for key, value in changed[name].items()}
        for key in keys:
            if key not in latest or (name, key) in entered:
                table.pop(key, None)
        for key in sorted(latest, key=lambda key: entered.get((name, key), -1)):
            table[key] = latest[key]
