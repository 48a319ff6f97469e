"""A whole column of times, which can settle what one cell leaves open, such as `01/02/2024`."""

import re
from collections.abc import Callable, Collection
from typing import Literal

from foreshock_codegen.errors import InputError
from foreshock_codegen.files.times import parse_time
from foreshock_codegen.files.wording import show

DateOrder = Literal["day-first", "month-first"]

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_YEAR_LAST = re.compile(r"(\d\d?)[/-](\d\d?)[/-](\d{4}),?(?!\d)")
_SHORT_YEAR = re.compile(r"\d\d?[-/. ](?:\d\d?|[A-Za-z]+)[-/. ]\d\d(?![\d:])")
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[a-z]{3,})\.?"
_NAMED_MONTH = tuple(
    re.compile(rf"{_WEEKDAY}{first}[ -]{second},?[ -](?P<year>\d{{4}}),?", re.IGNORECASE)
    for first, second in ((_DAY, _MONTH), (_MONTH, _DAY))
)
_HALF_DAY = re.compile(r"(?<= )(0?[1-9]|1[0-2])(:[\d:.]+)\s?([AP])M\b", re.IGNORECASE)
_DIGITS_ONLY = re.compile(
    r"((?:1[89]|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)(?:([01]\d|2[0-3])([0-5]\d)?([0-5]\d)?)?"
)
_MILLISECONDS = re.compile(r"\d{13}")
_SPREADSHEET_DAYS = re.compile(r"[2-6]\d{4}(?:[.,]\d+)?")


def time_parser(cells: Collection[str], order: DateOrder | None = None) -> Callable[[str], float]:
    """What turns each of these cells into Unix seconds."""
    if all(map(_DIGITS_ONLY.fullmatch, cells)):
        return _from_digits
    if all(map(_MILLISECONDS.fullmatch, cells)):
        return lambda text: int(text) / 1000
    if all(map(_SPREADSHEET_DAYS.fullmatch, cells)):
        return _refuse_day_number
    order = order or _proven_order(cells)
    return lambda text: _parse(text, order)


def _from_digits(text: str) -> float:
    return parse_time("{}-{}-{}T{}:{}:{}".format(*(part or "00" for part in _parts(text))))


def _parts(digits: str) -> list[str]:
    return [digits[:4], *(digits[start : start + 2] for start in range(4, 14, 2))]


def _refuse_day_number(text: str) -> float:
    problem = f"{show(text)} looks like a spreadsheet's number for a day"
    raise InputError(problem, remedy="Format the column as dates, such as 2024-01-31 14:30.")


def _proven_order(cells: Collection[str]) -> DateOrder | None:
    for found in filter(None, map(_YEAR_LAST.match, cells)):
        if max(int(found[1]), int(found[2])) > len(_MONTHS):
            return "day-first" if int(found[1]) > len(_MONTHS) else "month-first"
    return None


def _parse(text: str, order: DateOrder | None) -> float:
    if _SHORT_YEAR.match(text):
        problem = f"{show(text)} does not say its century"
        raise InputError(problem, remedy="Write the year with four digits, as in 2024-01-31.")
    spelled = _HALF_DAY.sub(_on_24_hour_clock, _year_first(text, order))
    try:
        return parse_time(spelled)
    except InputError as error:
        problem = error.problem.replace(show(spelled), show(text))
        raise InputError(problem, remedy=error.remedy) from None


def _year_first(text: str, order: DateOrder | None) -> str:
    if found := _YEAR_LAST.match(text):
        if order is None:
            raise InputError(
                f"{show(text)} may have the day or the month first, and no row settles it",
                remedy="Pass --dates day-first or --dates month-first, or write 2024-01-31.",
            )
        day, month = found.group(1, 2) if order == "day-first" else found.group(2, 1)
        return f"{found[3]}-{month}-{day}{text[found.end() :]}"
    for found in filter(None, (form.match(text) for form in _NAMED_MONTH)):
        for number, name in enumerate(_MONTHS, 1):
            if name.startswith(found["month"].lower()):
                return f"{found['year']}-{number}-{found['day']}{text[found.end() :]}"
    return text


def _on_24_hour_clock(found: re.Match[str]) -> str:
    return f"{int(found[1]) % 12 + (12 if found[3] in 'Pp' else 0)}{found[2]}"
