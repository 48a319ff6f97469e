"""From scenes and a cause to one picture."""

import io
import itertools
import logging
from collections.abc import Sequence
from dataclasses import dataclass

import shapely
from PIL import Image
from shapely.geometry.base import BaseGeometry

from foreshock.archive.quicklooks.layers import Overlay
from foreshock.archive.quicklooks.products import NothingToDrawError, Product
from foreshock.archive.quicklooks.raster import UnreadableError
from foreshock.archive.quicklooks.scenes import Scene
from foreshock.archive.quicklooks.view import View
from foreshock.clock import iso_time
from foreshock.quakes.earth import offset_position
from foreshock.quakes.model import Event, Hazard

log = logging.getLogger(__name__)

_BACKGROUND = "#28323e"
_FRAME_MS = 1200
_MIN_OVERLAP = 0.2  # of the smaller scene of a pair
_AROUND_EPICENTRE_KM = 15


@dataclass(frozen=True)
class Picture:
    title: str
    content: bytes
    complete: bool = True  # whether every scene could be read


@dataclass(frozen=True)
class Composition:
    """All that a picture shows."""

    product: Product
    scenes: Sequence[Scene]  # from `choose_scenes`
    cause: Event | Hazard | None = None
    area: BaseGeometry | None = None  # without one, the view fits the scenes

    def draw(self) -> Picture:
        by_kind = {"scene": _scene, "mosaic": _mosaic, "change": _change, "layers": _layers}
        return by_kind[self.product.kind](self)


def choose_scenes(
    kind: str, scenes: Sequence[Scene], cause: Event | Hazard | None, most: int
) -> Sequence[Scene]:
    """Those that a kind of picture shows, from candidates that come best first."""
    if not scenes and not (kind == "layers" and cause):
        raise NothingToDrawError("no scene has both a footprint and a raster")
    if kind == "change":
        return _best_pair(scenes, cause)
    return scenes[: 1 if kind == "scene" else most]


def _scene(plan: Composition) -> Picture:
    (scene,) = plan.scenes
    view = _view(plan, [scene.footprint])
    image = _finished(plan, view, scene.image(view), [scene], [scene.item.id, _facts(scene)])
    return Picture(scene.item.id, _encoded(image, "PNG"))


def _mosaic(plan: Composition) -> Picture:
    view = _view(plan, _whole(plan))
    imagery, shown, reasons = Image.new("RGBA", (view.width, view.height)), [], []
    # Optical scenes lie on radar, small ones on large, and then the better on the worse.
    for scene in sorted(plan.scenes, key=lambda each: (each.item.is_radar, each.size_class))[::-1]:
        try:
            imagery.alpha_composite(scene.image(view))
            shown.append(scene)
        except UnreadableError as error:
            log.warning("A mosaic lacks a scene: %s", error)
            reasons.append(str(error))
    if not shown:
        raise UnreadableError(reasons[0])
    days = sorted({_when(scene.item.end)[:10] for scene in shown if scene.item.end is not None})
    facts = [f"Mosaic of {len(shown)} scene{'s' * (len(shown) > 1)}"]
    facts += [" to ".join(dict.fromkeys((days[0], days[-1])))] if days else []
    facts += ["synthetic"] if any(scene.synthetic for scene in shown) else []
    lines = [*_headline(plan.cause), ", ".join(facts)]
    image = _finished(plan, view, imagery, shown, lines)
    return Picture(": ".join(lines), _encoded(image, "PNG"), complete=not reasons)


def _change(plan: Composition) -> Picture:
    pair = plan.scenes
    view = _view(plan, [pair[0].footprint & pair[1].footprint])
    frames = []
    for word, scene in zip(("Before", "After"), pair, strict=True):
        lines = [*_headline(plan.cause), f"{word}: {_facts(scene)}, {scene.item.id}"]
        frames.append(_finished(plan, view, scene.image(view), [scene], lines).convert("RGB"))
    content = _encoded(
        frames[0], "GIF", save_all=True, append_images=frames[1:], duration=_FRAME_MS, loop=0
    )
    return Picture(": ".join([*_headline(plan.cause), "Before and after"]), content)


def _layers(plan: Composition) -> Picture:
    lines = _headline(plan.cause) or ["Footprints"]
    image = _overlay(plan, _view(plan, _whole(plan)), plan.scenes, lines)
    return Picture(f"{lines[0]}: Layers", _encoded(image, "PNG"))


def _best_pair(scenes: Sequence[Scene], cause: Event | Hazard | None) -> tuple[Scene, Scene]:
    """Radar goes with radar. Like sizes come first, then optical scenes, then the better ranks."""
    choices = []
    for (rank, before), (other, after) in itertools.permutations(enumerate(scenes), 2):
        if (
            before.item.end is None
            or after.item.end is None
            or before.item.is_radar != after.item.is_radar
        ):
            continue
        if not before.item.end < (cause.time if cause else after.item.end) <= after.item.end:
            continue
        shared = (before.footprint & after.footprint).area
        smaller = min(before.footprint.area, after.footprint.area)
        if shared > _MIN_OVERLAP * smaller:
            unlike = abs(before.size_class - after.size_class) > 1
            choices.append(((unlike, before.item.is_radar, rank + other), before, after))
    if not choices:
        raise NothingToDrawError("no scene from before overlaps one of its kind from after")
    return min(choices, key=lambda choice: choice[0])[1:]


def _whole(plan: Composition) -> list[BaseGeometry]:
    shapes = [scene.footprint for scene in plan.scenes]
    if isinstance(cause := plan.cause, Event):
        reach = (-_AROUND_EPICENTRE_KM, _AROUND_EPICENTRE_KM)
        corners = (
            offset_position(cause.lat, cause.lon, *at) for at in itertools.product(reach, reach)
        )
        shapes.append(shapely.MultiPoint([corner[::-1] for corner in corners]))
    elif cause and not shapes:
        shapes.append(cause.area)
    return shapes


def _view(plan: Composition, shapes: list[BaseGeometry]) -> View:
    return View.round(shapes if plan.area is None else [plan.area], plan.product.size)


def _finished(
    plan: Composition, view: View, imagery: Image.Image, shown: Sequence[Scene], lines: list[str]
) -> Image.Image:
    image = Image.new("RGBA", imagery.size, _BACKGROUND)
    image.alpha_composite(imagery)
    image.alpha_composite(_overlay(plan, view, shown, lines))
    return image.convert("RGB")


def _overlay(
    plan: Composition, view: View, shown: Sequence[Scene], lines: list[str]
) -> Image.Image:
    overlay, layers, cause = Overlay(view), plan.product.layers, plan.cause
    if "footprints" in layers:
        overlay.outlines(scene.footprint for scene in shown)
    if "intensity" in layers and isinstance(cause, Event):
        overlay.intensity(cause)
    if "epicentre" in layers and isinstance(cause, Event):
        overlay.epicentre(cause)
    if "epicentre" in layers and isinstance(cause, Hazard):
        overlay.hazard(cause.area)
    if "labels" in layers:
        overlay.caption(lines)
        overlay.scale_bar()
    return overlay.image()


def _headline(cause: Event | Hazard | None) -> list[str]:
    if cause is None:
        return []
    if isinstance(cause, Hazard):
        return [f"{cause.label or cause.kind}, {_when(cause.time)}"]
    size = cause.kind.capitalize() if cause.mag is None else f"M{cause.mag:.1f}"
    return [", ".join(filter(None, (size, cause.place, _when(cause.time))))]


def _facts(scene: Scene) -> str:
    facts = [] if scene.item.end is None else [_when(scene.item.end)]
    facts.append("radar" if scene.item.is_radar else "optical")
    if scene.item.cloud_percent is not None:
        facts.append(f"{scene.item.cloud_percent:.0f}% cloud")
    return ", ".join(facts)


def _when(time: float) -> str:
    return iso_time(time)[:16].replace("T", " ") + " UTC"


def _encoded(image: Image.Image, form: str, **options: object) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, form, compress_level=2, **options)
    return buffer.getvalue()
