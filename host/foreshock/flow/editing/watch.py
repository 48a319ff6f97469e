"""Notices that a flow's file has been saved."""

from pathlib import Path

_Stamp = tuple[int, ...] | None


class FileWatch:
    """Looks by name, so that an editor may save by renaming another file into place."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._seen = self._reported = self._stamp()

    def saved(self) -> bool:
        """True once for a change that has stood since the last call: half a save doesn't count."""
        previous, self._seen = self._seen, self._stamp()
        if self._seen != previous or self._seen == self._reported:
            return False
        self._reported = self._seen
        return True

    def _stamp(self) -> _Stamp:
        try:
            found = self._file.stat()
        except OSError:
            return None
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
