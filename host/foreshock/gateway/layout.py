"""Where a gateway keeps what."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Layout:
    folder: Path

    @classmethod
    def beside(cls, fleet_file: Path) -> Self:
        """Two fleet files in one folder have two states."""
        name = "gateway" if fleet_file.stem == "fleet" else f"{fleet_file.stem}.gateway"
        return cls(fleet_file.parent / name)

    @property
    def flow(self) -> Path:
        return self.folder / "flow.sqlite"

    @property
    def events(self) -> Path:
        return self.folder / "events.sqlite"

    @property
    def readings(self) -> Path:
        return self.folder / "readings.sqlite"

    @property
    def archive(self) -> Path:
        return self.folder / "archive.sqlite"

    @property
    def demand(self) -> Path:
        return self.folder / "demand.sqlite"

    @property
    def staging(self) -> Path:
        return self.folder / "staging.sqlite"

    @property
    def waveforms(self) -> Path:
        return self.folder / "waveforms"

    @property
    def quicklooks(self) -> Path:
        return self.folder / "quicklooks"

    @property
    def tiers(self) -> Path:
        return self.folder / "tiers"
