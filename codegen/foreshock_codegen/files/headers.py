"""Which heading of a table means which column."""

import re
import unicodedata
from collections.abc import Sequence

from foreshock_codegen.errors import InputError
from foreshock_codegen.files.wording import listed, show

# Per column, groups of other names, the surest first. They are spelled as `_squeeze` leaves them.
_SYNONYMS = {
    "lat": ("latitude decimallatitude gpslat gpslatitude stationlatitude stla latitud", "y"),
    "lon": (
        "longitude lng long decimallongitude gpslon gpslongitude stationlongitude stlo longitud",
        "x",
    ),
    "id": (
        "stationid sensorid nodeid siteid deviceid identifier",
        "station sta stationcode sensor node site device",
        "code",
        "name stationname sitename",
    ),
    "time": ("timestamp datetime origintime", "date"),
    "mag": ("magnitude",),
}
_BRACKETED_UNIT = re.compile(r"\(.*?\)|\[.*?\]")
_DEGREES = r"(?:decimal|degrees?|deg|dd|dms|wgs84|epsg4326)*"
# Any other unit, such as radians or degrees west, would change what the numbers mean.
_UNITS = {"lat": _DEGREES + "(?:north|n)?", "lon": _DEGREES + "(?:east|e)?", "time": "(?:utc)?"}
_FOREIGN_UNIT = re.compile(rf"{_DEGREES}(?:south|s|west|w|rad|radians?|k?m|met(?:re|er)s|ft)")


def match_headings(headings: Sequence[str], columns: Sequence[str]) -> dict[str, list[int]]:
    """For each column that is there, the indexes of the headings that fit it best."""
    ranks = {
        column: {
            index: rank
            for index, heading in enumerate(headings)
            if (rank := _rank(heading, column)) is not None
        }
        for column in columns
    }
    matches = {}
    for column, fits in ranks.items():
        # "name" stands in for "id" only where no column called "name" is wanted as well.
        own = {
            index: rank
            for index, rank in fits.items()
            if all(rank <= other.get(index, rank) for other in ranks.values())
        }
        if own:
            matches[column] = [index for index, rank in own.items() if rank == min(own.values())]
    return matches


def choose_heading(headings: Sequence[str], column: str, indexes: Sequence[int]) -> int:
    """The one heading for a column, unless reading it would be a guess."""
    if len(indexes) > 1:
        rivals = listed((f"{show(headings[i])} (column {i + 1})" for i in indexes), "and")
        raise InputError(
            f"{rivals} could each be {show(column)}",
            remedy=f"Name the right one {show(column)}, and rename the rest.",
        )
    heading = headings[indexes[0]]
    units = map(_squeeze, _BRACKETED_UNIT.findall(heading))
    if column in ("lat", "lon") and any(map(_FOREIGN_UNIT.fullmatch, units)):
        raise InputError(
            f"{show(heading)} is not in degrees north or east",
            remedy=f"Convert it to degrees, negative to the south and west, headed {show(column)}.",
        )
    return indexes[0]


def means(name: str, column: str) -> bool:
    return _rank(name, column) is not None


def _rank(heading: str, column: str) -> int | None:
    """How well a heading fits: 0 is best, and None is not at all."""
    if _squeeze(heading) == _squeeze(column):
        return 0
    bare = _squeeze(_BRACKETED_UNIT.sub("", heading))
    for rank, names in enumerate((_squeeze(column), *_SYNONYMS.get(column, ())), start=1):
        if re.fullmatch(f"(?:{names.replace(' ', '|')}){_UNITS.get(column, '')}", bare):
            return rank
    return None


def _squeeze(name: str) -> str:
    """Letters and digits only, in lower case and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))
