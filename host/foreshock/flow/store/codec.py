"""Values and states as MessagePack. Reading makes only plain data and registered packet types."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from itertools import chain
from typing import Any

import msgspec
from msgspec.msgpack import Ext

from foreshock.flow.packet import Packet, packet_type_named, packet_type_of
from foreshock_codegen.errors import ForeshockError

_SCALARS = frozenset({type(None), bool, int, float, str, bytes})
_PLAIN = _SCALARS | {list, dict}
_FACTORIES = {kind.__name__: kind for kind in (int, float, str, list, dict, set, deque, Counter)}
_USUAL_DEPTH, _MAX_DEPTH = 3, 200
_REGISTERED, _BIG_INT, _ODD_TEXT = 0, 1, 2


class CodecError(ForeshockError):
    """A value cannot be stored, or stored bytes cannot be read."""


def _pairs(mapping: dict[Any, Any]) -> list[Any]:
    return [list(mapping), list(mapping.values())]


def _from_pairs(pairs: list[Any]) -> dict[Any, Any]:
    return dict(zip(*pairs, strict=True))


def _defaultdict_parts(mapping: defaultdict[Any, Any]) -> list[Any]:
    name = getattr(mapping.default_factory, "__name__", "")
    if _FACTORIES.get(name) is not mapping.default_factory:
        raise CodecError("cannot store a defaultdict with a factory of its own: use a dict")
    return [name, dict(mapping)]


# By extension code, which is part of the format: the type, and how to take it apart and make it.
_BUILT_IN: dict[int, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    3: (tuple, list, tuple),
    4: (set, list, set),
    5: (frozenset, list, frozenset),
    6: (deque, lambda d: [list(d), d.maxlen], lambda parts: deque(*parts)),
    7: (dict, _pairs, _from_pairs),
    8: (Counter, dict, Counter),
    9: (OrderedDict, dict, OrderedDict),
    10: (defaultdict, _defaultdict_parts, lambda p: defaultdict(_FACTORIES[p[0]], p[1])),
    11: (bytearray, bytes, bytearray),
    12: (datetime, datetime.isoformat, datetime.fromisoformat),
    13: (date, date.isoformat, date.fromisoformat),
    14: (timedelta, lambda t: [t.days, t.seconds, t.microseconds], lambda p: timedelta(*p)),
    15: (Packet, lambda p: [p.value, p.stream, p.created, p.end], lambda p: Packet(*p)),
}
_CODES = {kind: (code, take_apart) for code, (kind, take_apart, _) in _BUILT_IN.items()}
_pack = msgspec.msgpack.encode


def encode(value: Any) -> bytes:
    """`decode` gives back an equal value of the same types. Shared parts come back as copies."""
    try:
        try:
            return _pack(_lower(value))
        except (OverflowError, UnicodeEncodeError):
            return _pack(_lower_each(value))
    except RecursionError:
        raise CodecError("cannot store a value that holds itself, or is nested so deep") from None


def decode(data: bytes) -> Any:
    try:
        return _unpack(data)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise CodecError(f"cannot read a stored value: {error}") from error


def _is_plain(level: Iterable[Any]) -> bool:
    """Whether msgspec would keep every type. Goes level by level, so that the loops run in C."""
    for depth in range(_MAX_DEPTH):
        if depth > _USUAL_DEPTH:  # Or a value that holds itself twice would double at each level.
            level = {id(each): each for each in level}.values()
        kinds = set(map(type, level))
        if kinds <= _SCALARS:
            return True
        if not kinds <= _PLAIN:
            return False
        dicts = [each for each in level if type(each) is dict]
        lists = [each for each in level if type(each) is list]
        if not _SCALARS.issuperset(map(type, chain.from_iterable(dicts))):
            return False
        level = list(chain.from_iterable(chain(lists, map(dict.values, dicts))))
    raise RecursionError


def _lower(value: Any) -> Any:
    """Put extensions in place of all that msgspec would turn into something else."""
    kind = type(value)
    if kind in _SCALARS:
        return value
    if kind is list:
        return value if _is_plain(value) else list(map(_lower, value))
    if kind is dict and _SCALARS.issuperset(map(type, value)):
        if _is_plain(value.values()):
            return value
        return {key: _lower(each) for key, each in value.items()}
    return _extension(value)


def _lower_each(value: Any) -> Any:
    """The slow way, for the whole numbers and the lone surrogates that MessagePack cannot hold."""
    kind = type(value)
    if kind is int and not -(2**63) <= value < 2**64:
        return Ext(_BIG_INT, b"%x" % value)
    if kind is str and not value.isascii():
        return Ext(_ODD_TEXT, value.encode(errors="surrogatepass"))
    if kind is list:
        return list(map(_lower_each, value))
    return value if kind in _SCALARS else _extension(value)


def _extension(value: Any) -> Any:
    kind = type(value)
    if kind in _CODES:
        code, take_apart = _CODES[kind]
        return Ext(code, encode(take_apart(value)))
    if registered := packet_type_of(kind):
        return Ext(_REGISTERED, encode([registered.name, registered.to_plain(value)]))
    if kind.__module__ == "numpy" and not value.shape:
        return _lower_each(value.item())
    raise CodecError(f"cannot store a {kind.__qualname__}: register it with @packet_type")


def _restore(code: int, data: memoryview) -> Any:
    if code == _BIG_INT:
        return int(bytes(data), 16)
    if code == _ODD_TEXT:
        return bytes(data).decode(errors="surrogatepass")
    if code != _REGISTERED:
        return _BUILT_IN[code][2](_unpack(data))
    name, plain = _unpack(data)
    if not (registered := packet_type_named(name)):
        raise CodecError(f"cannot read a stored {name!r}: no packet type of that name is loaded")
    return registered.from_plain(plain)


_unpack = msgspec.msgpack.Decoder(ext_hook=_restore).decode
