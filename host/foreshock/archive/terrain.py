"""Pictures of a made-up landscape, which agree wherever two of them overlap."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from foreshock.quakes.earth import Floats

_TEXTURE_PX = 512
_SEA_LEVEL = -1.1  # heights are in standard deviations
_HEIGHTS = (-2.5, _SEA_LEVEL, _SEA_LEVEL + 0.05, -0.3, 0.6, 1.5, 2.3)
_COLOURS = np.array(
    [
        (14, 36, 68),
        (44, 92, 118),
        (150, 150, 108),
        (84, 118, 66),
        (62, 92, 56),
        (134, 118, 92),
        (176, 168, 156),
    ]
)
_SCAR_COLOUR = (204, 168, 124)
_SCARRED_KM = 60.0


class Terrain:
    """Positions are square grids of kilometres east and north of the epicentre."""

    def __init__(self, seed: int) -> None:
        frequency = np.hypot(
            *np.meshgrid(np.fft.rfftfreq(_TEXTURE_PX), np.fft.fftfreq(_TEXTURE_PX))
        )
        frequency[0, 0] = np.inf
        phases = np.exp(2j * np.pi * np.random.default_rng(seed).random(frequency.shape))
        texture = np.fft.irfft2(phases * frequency**-1.9 * np.exp(-((frequency / 0.25) ** 2)))
        self._texture = texture / texture.std()

    def optical(
        self, east: Floats, north: Floats, after: bool, cloud_percent: float, weather: float
    ) -> NDArray[np.uint8]:
        """Red, green and blue, from 1 to 255. Each `weather` has other clouds."""
        height, light, scars = self._ground(east, north, after)
        colour = np.stack([np.interp(height, _HEIGHTS, band) for band in _COLOURS.T])
        colour[:, scars] = np.reshape(_SCAR_COLOUR, (3, 1))
        vapour = self._noise(east + weather, north, 0.8 * np.ptp(east))
        cloud = np.clip(0.5 + 4 * (vapour - np.percentile(vapour, 100 - cloud_percent)), 0, 1)
        return np.asarray(np.clip(colour * light * (1 - cloud) + 240 * cloud, 1, 255), np.uint8)

    def radar(
        self, east: Floats, north: Floats, after: bool, rng: np.random.Generator
    ) -> NDArray[np.uint16]:
        """One band of amplitudes above 0, with speckle."""
        height, light, scars = self._ground(east, north, after)
        echo = np.where(height < _SEA_LEVEL, 0.15, light**2 + 0.7 * scars)
        return np.asarray(1 + 200 * echo * rng.gamma(40, 1 / 40, echo.shape), np.uint16)[None]

    def _ground(
        self, east: Floats, north: Floats, after: bool
    ) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """Height, sunlight, and where the earthquake left landslides."""
        detail = self._noise(north, east, 23)
        distance = np.hypot(east, north)
        inland = np.exp(-((distance / 60) ** 2))  # keeps the epicentre out of the sea
        height = self._noise(east, north, 310) * (1 - 0.5 * inland) + 0.9 * inland + 0.12 * detail
        slope = sum(np.gradient(np.maximum(height, _SEA_LEVEL)))
        light = 1 + 0.35 * np.tanh(slope / (2 * np.std(slope) + 1e-9))
        looseness = light - 1 + 0.1 * self._noise(east, north, 7)
        scars = after & (looseness > 0.27 + 0.2 * (distance / _SCARRED_KM) ** 2) & (height > 0)
        return height, light, scars

    def _noise(self, east: Floats, north: Floats, period_km: float) -> Floats:
        places = np.stack([north, east]) * (_TEXTURE_PX / period_km) % _TEXTURE_PX
        return np.asarray(ndimage.map_coordinates(self._texture, places, order=1, mode="grid-wrap"))
