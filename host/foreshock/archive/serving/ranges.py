"""HTTP range requests (RFC 9110, section 14), and which of them are one visit."""

import re
import threading
from collections import OrderedDict
from collections.abc import Hashable

_ONE_RANGE = re.compile(r"bytes=\s*([0-9]{0,30})-([0-9]{0,30})\s*", re.IGNORECASE)
_MAX_VISITS = 10_000


def requested_range(header: str | None, size: int) -> range | None:
    """Empty if it can't be satisfied. None asks for all: so do several ranges, and nonsense."""
    match = _ONE_RANGE.fullmatch(header or "")
    if match is None or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)


class Visits:
    """A reader of one raster sends dozens of ranges. Until it pauses, they are one request."""

    def __init__(self, pause_s: float = 30.0) -> None:
        self._pause_s = pause_s
        self._last_seen: OrderedDict[Hashable, float] = OrderedDict()
        self._lock = threading.Lock()

    def begins(self, visitor: Hashable, now: float) -> bool:
        with self._lock:
            last = self._last_seen.pop(visitor, None)
            self._last_seen[visitor] = now
            if len(self._last_seen) > _MAX_VISITS:
                self._last_seen.popitem(last=False)
        return last is None or now - last > self._pause_s
