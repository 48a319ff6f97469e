"""The value of an image packet."""

import io
from dataclasses import dataclass, field
from typing import Self

import PIL.Image

from foreshock.flow.packet import packet_type

MAX_PIXELS = 40_000_000


@packet_type("image")
@dataclass(frozen=True, slots=True)
class Image:
    """Plain pixels, so that branches can share it and a store can keep it."""

    mode: str  # L, RGB or RGBA; a byte a channel.
    width: int
    height: int
    pixels: bytes = field(repr=False)  # Row by row, from the top left.

    @classmethod
    def from_pillow(cls, image: PIL.Image.Image) -> Self:
        if image.mode.startswith("I;16"):  # Converting would clip it, not scale it.
            image = image.convert("I").point(lambda level: level * (1 / 257)).convert("L")
        mode = "RGBA" if image.has_transparency_data else "L" if image.mode in "1L" else "RGB"
        return cls(mode, image.width, image.height, image.convert(mode).tobytes())

    def to_pillow(self) -> PIL.Image.Image:
        return PIL.Image.frombytes(self.mode, (self.width, self.height), self.pixels)

    def encode(self, kind: str = "png", quality: int = 85) -> bytes:
        image, file = self.to_pillow(), io.BytesIO()
        if kind == "jpeg" and self.mode == "RGBA":
            white = PIL.Image.new("RGBA", image.size, "white")
            image = PIL.Image.alpha_composite(white, image).convert("RGB")
        image.save(file, kind, quality=quality)
        return file.getvalue()
