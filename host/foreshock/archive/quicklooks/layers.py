"""What is drawn over the imagery."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import matplotlib
import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont
from shapely.geometry.base import BaseGeometry

from foreshock.archive.quicklooks.view import View
from foreshock.quakes.earth import Floats, displaced, unit_vectors
from foreshock.quakes.model import Event
from foreshock.quakes.shaking import predicted_intensity

_FINE = 2  # Pillow's lines have no anti-aliasing, so they are drawn larger and reduced.
_FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
_INK, _PAPER, _RED = "#141c26", "#ffffff", "#e8281e"
_INTENSITIES = {
    4: ("IV", "#7fe9f5"),
    5: ("V", "#8af58f"),
    6: ("VI", "#fff03c"),
    7: ("VII", "#ffc21f"),
    8: ("VIII", "#ff8c1a"),
    9: ("IX", "#ff4a33"),
    10: ("X", "#d91a1a"),
}
_DISTANCES_KM = np.geomspace(0.1, 3000, 300)


class Overlay:
    """A transparent sheet of a view's size."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._sheet = Image.new("RGBA", (view.width * _FINE, view.height * _FINE))
        self._pen = ImageDraw.Draw(self._sheet)
        self._em = _FINE * max(10, round(max(view.width, view.height) / 56))
        self._font = ImageFont.truetype(_FONT, self._em)

    def image(self) -> Image.Image:
        return self._sheet.reduce(_FINE)

    def outlines(self, shapes: Iterable[BaseGeometry], colour: str = _PAPER) -> None:
        for part in shapely.get_parts(list(shapes)):
            for ring in shapely.get_rings(part):
                points = shapely.get_coordinates(shapely.segmentize(ring, 0.5))
                on_cut = np.abs(points[:, 0]) == 180  # The cut at the antimeridian is no edge.
                for run in np.split(points, np.flatnonzero(on_cut[1:] & on_cut[:-1]) + 1):
                    if len(run) > 1:
                        self._line(run, colour, 0.11)

    def hazard(self, area: BaseGeometry) -> None:
        self.outlines([area], _RED)

    def epicentre(self, event: Event) -> None:
        if event.uncertainty_km:
            self._line(_circle(event, event.uncertainty_km), _RED, 0.08)
        angles = np.arange(10) * np.pi / 5
        radii = np.tile([0.95, 0.4], 5) * self._em
        centre = self._place(np.array([[event.lon, event.lat]]))
        star = centre + np.column_stack([np.sin(angles), -np.cos(angles)]) * radii[:, None]
        self._pen.polygon(star.ravel().tolist(), _RED, _PAPER, _FINE)

    def intensity(self, event: Event) -> None:
        """Contours of the shaking that the ranking predicts."""
        if event.mag is None:
            return
        felt = predicted_intensity(event.mag, event.depth_km, _DISTANCES_KM)
        for level, (numeral, colour) in _INTENSITIES.items():
            if felt[-1] < level < felt[0]:
                ring = _circle(event, float(np.interp(-level, -felt, _DISTANCES_KM)))
                self._line(ring, colour, 0.13)
                self._name_line(self._place(ring), numeral, colour)

    def caption(self, lines: Sequence[str]) -> None:
        width, em = self._sheet.width, self._em
        self._pen.rectangle((0, 0, width, em * (0.6 + 1.3 * len(lines))), _INK + "d0")
        for number, line in enumerate(lines):
            text = " ".join(line[:200].split())
            while len(text) > 1 and self._font.getlength(text) > width - 1.2 * em:
                text = text[:-2] + "…"
            self._pen.text((0.6 * em, em * (0.35 + 1.3 * number)), text, _PAPER, self._font)

    def scale_bar(self) -> None:
        room_m = self._view.pixel_m * self._view.width / 4
        decade = 10 ** math.floor(math.log10(room_m))
        metres = max(step * decade for step in (1, 2, 5) if step * decade <= room_m)
        left, base = self._em, self._sheet.height - self._em
        right = left + _FINE * metres / self._view.pixel_m
        self._pen.rectangle((left, base - 0.3 * self._em, right, base), _PAPER, _INK, _FINE)
        length = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
        self._text((left, base - 0.6 * self._em), length, _PAPER, "ls")

    def _place(self, lon_lat: Floats) -> Floats:
        return self._view.pixels(lon_lat) * _FINE

    def _line(self, lon_lat: Floats, colour: str, width_em: float) -> None:
        points, width = self._place(lon_lat).ravel().tolist(), round(width_em * self._em)
        self._pen.line(points, _INK + "90", width + _FINE)
        self._pen.line(points, colour, width)

    def _name_line(self, points: Floats, text: str, colour: str) -> None:
        """At the first point that is clear of the edges and the caption."""
        low, high = np.array([1.5, 4.5]) * self._em, np.array(self._sheet.size) - 1.5 * self._em
        clear = points[((points > low) & (points < high)).all(axis=1)]
        if len(clear):
            self._text((clear[0, 0], clear[0, 1]), text, colour, "mm")

    def _text(self, at: tuple[float, float], text: str, colour: str, anchor: str) -> None:
        halo = self._em // 6
        self._pen.text(at, text, colour, self._font, anchor, stroke_width=halo, stroke_fill=_INK)


def _circle(event: Event, radius_km: float) -> Floats:
    azimuths = np.radians(np.linspace(135, 495, 361))
    east, north = radius_km * np.sin(azimuths), radius_km * np.cos(azimuths)
    x, y, z = displaced(unit_vectors(event.lat, event.lon), east, north).T
    return np.column_stack([np.degrees(np.arctan2(y, x)), np.degrees(np.arcsin(z.clip(-1, 1)))])
