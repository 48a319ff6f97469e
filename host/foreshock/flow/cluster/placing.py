"""Which blocks can be spread, and the kinds that stand for them in a graph."""

import pickle
from collections.abc import Mapping
from dataclasses import fields, replace
from functools import cache, partialmethod
from typing import cast

from foreshock import cluster
from foreshock.flow.block import Block, Signature
from foreshock.flow.blocks.window import Window
from foreshock.flow.cluster.handlers import serve
from foreshock.flow.cluster.parcel import plug_in_sources
from foreshock.flow.cluster.pool import SETTING
from foreshock.flow.cluster.window import SpreadWindow
from foreshock.flow.graph import Placement
from foreshock.flow.pins import suggest
from foreshock.flow.spec import ClusterSpec
from foreshock_codegen.errors import InputError
from foreshock_codegen.extras import import_extra


def spread_chosen(blocks: Mapping[str, Placement], spec: ClusterSpec) -> dict[str, Placement]:
    """The name of a sub-graph chooses every block in it."""
    cluster.check_where(spec.where, SETTING)
    spread: dict[str, Placement] = {}
    for chosen in spec.blocks:
        names = [name for name in blocks if f"{name}/".startswith(f"{chosen}/")]
        if not names:
            raise InputError(f"there is no block {chosen!r}", remedy=suggest(chosen, blocks))
        spread |= {name: _spread(name, blocks[name], spec) for name in names}
    return spread


def _spread(name: str, placement: Placement, spec: ClusterSpec) -> Placement:
    """The same block with its handlers on the cluster, or InputError if that would change it."""
    if obstacle := _obstacle(placement):
        remedy = "Take it out of cluster.blocks."
        raise InputError(f"{name!r} cannot run on a cluster: {obstacle}", remedy=remedy)
    import_extra("distributed", "dask", "[cluster]")
    plug_in_sources()  # While the files are still as the engine loaded them.
    kind = _spread_kind(cast(type, placement.kind), spec.model_copy(update={"blocks": ()}))
    inputs = {
        pin: replace(declared, method=_method(placement.kind, pin), batch=True)
        for pin, declared in placement.signature.inputs.items()
    }
    return replace(placement, kind=kind, signature=replace(placement.signature, inputs=inputs))


def _obstacle(placement: Placement) -> str | None:
    kind, signature = placement.kind, placement.signature
    if kind is Window:
        return None if dict(placement.params)["key"] else "a window needs a key to be split by"
    if not signature.inputs or _overrides(kind, "poll"):
        return "it takes packets from outside the flow"
    if not signature.outputs or _overrides(kind, "before_checkpoint", "after_checkpoint"):
        return "it acts on the world, and a lost worker would make it act twice"
    try:
        pickle.dumps(kind)
    except (pickle.PicklingError, AttributeError):
        return "workers can find only a block that is defined at the top of its file"
    if signature.state is None:
        holds = _overrides(kind, "flush", "end_of")
        return "it holds packets somewhere other than in `state`" if holds else None
    if not _overrides(kind, "partition_key"):
        return "it has state, and no partition_key()"
    state = signature.state()
    shared = [f.name for f in fields(state) if not isinstance(getattr(state, f.name), dict)]
    return f"all keys share state.{shared[0]}, which is not a dict by key" if shared else None


def _overrides(kind: type[Block], *methods: str) -> bool:
    return any(getattr(kind, method) is not getattr(Block, method) for method in methods)


def _method(kind: type[Block], pin: str) -> str:
    return SpreadWindow.take_spread.__name__ if kind is Window else f"spread {pin}"


@cache
def _spread_kind(kind: type[Block], spec: ClusterSpec) -> type[Block]:
    """Cached, because an edit leaves a block alone only if its kind is the very same."""
    if kind is Window:
        return type(kind.__name__, (SpreadWindow,), {"spec": spec})
    signature = Signature.of(kind)
    handlers = {
        _method(kind, pin): partialmethod(serve, kind=kind, signature=signature, pin=pin, spec=spec)
        for pin in signature.inputs
    }
    return type(kind.__name__, (kind,), handlers)
