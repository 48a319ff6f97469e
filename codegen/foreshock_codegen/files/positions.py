"""Latitudes and longitudes as people write them, and their limits."""

import re

from foreshock_codegen.errors import InputError
from foreshock_codegen.files.numbers import parse_number
from foreshock_codegen.files.wording import show

AXES = {"lat": "lat", "south": "lat", "north": "lat", "lon": "lon", "west": "lon", "east": "lon"}
"""The columns that hold degrees, and along which axis."""

_HEMISPHERES = {"lat": ("N", "S"), "lon": ("E", "W")}
_PART = r"\d{1,3}(?:[.,]\d+)?"
_ANGLE = re.compile(
    rf"(?P<before>[NSEW+\-\u2212]?) ?(?P<degrees>{_PART})"
    rf"(?: ?[°º] ?(?:(?P<minutes>{_PART}) ?['\u2019\u2032] ?"
    rf"(?:(?P<seconds>{_PART}) ?(?:[\"\u201d\u2033]|''))?)?)? ?(?P<after>[NSEW]?)"
)


def check_position(lat: float, lon: float) -> None:
    """Refuse what is no place on Earth. The error has no file or place; the caller adds them."""
    if abs(lat) <= 90 and abs(lon) <= 180:
        return
    if abs(lat) <= 90:
        problem = f"longitude {show(lon)} is not between -180 and 180"
    else:
        problem = f"latitude {show(lat)} is not between -90 and 90"
    raise InputError(problem, remedy=_likely_remedy(lat, lon))


def parse_degrees(text: str, axis: str) -> float:
    """`-122.5`, `-122,5`, `122.5° W` or `122°30'W`, for the axis `lat` or `lon`."""
    angle = _ANGLE.fullmatch(text.upper())
    if angle is None:
        return parse_number(text, decimal_marks=".,")
    positive, negative = _HEMISPHERES[axis]
    side = angle["before"] + angle["after"]
    degrees, minutes, seconds = (
        float((part or "0").replace(",", "."))
        for part in angle.group("degrees", "minutes", "seconds")
    )
    if side not in ("", "+", "-", "\u2212", positive, negative):
        raise InputError(
            f"{show(text)} has the wrong hemisphere, or both a sign and a hemisphere",
            remedy=f"Use either a sign or {positive}/{negative}; check that no column is swapped.",
        )
    if minutes >= 60 or seconds > 60:
        problem = f"{show(text)} has too many minutes or seconds"
        raise InputError(problem, remedy="Write decimal degrees, such as 37.938.")
    size = degrees + minutes / 60 + seconds / 3600
    return size if side in ("", "+", positive) else -size


def _likely_remedy(lat: float, lon: float) -> str:
    if abs(lat) <= 180 and abs(lon) <= 90:
        return "Latitude and longitude look swapped; exchange them."
    if abs(lat) <= 90 and 180 < lon <= 360:
        return f"For a longitude counted from 0 to 360, write {lon - 360:.10g}."
    if abs(lat) > 1000 and abs(lon) > 1000:
        return "These look like projected metres; convert them to WGS 84 degrees (EPSG:4326)."
    return "Write decimal degrees, such as latitude 37.938 and longitude -122.057."
