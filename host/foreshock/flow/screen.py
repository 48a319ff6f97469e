"""Where monitors show themselves. Without this resource they only keep their views."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from foreshock_codegen.files.wording import printable
from foreshock_codegen.files.writing import replacing


@dataclass(frozen=True)
class Screen:
    terminal: TextIO
    folder: Path  # For pictures.

    def write(self, text: str) -> None:
        encoding = self.terminal.encoding or "utf-8"
        self.terminal.write(printable(text).encode(encoding, "replace").decode(encoding) + "\n")
        self.terminal.flush()

    def draw(self, name: str, png: bytes) -> None:
        """Replaces `NAME.png` in one move, so that a viewer never finds half a picture."""
        path = self.folder / (re.sub(r"[^\w-]", "_", name) + ".png")
        self.folder.mkdir(parents=True, exist_ok=True)
        is_new = not path.exists()
        with replacing(path) as draft:
            draft.write_bytes(png)
        if is_new:
            self.write(f"{name}: {path}")
