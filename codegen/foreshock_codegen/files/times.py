"""Times as people and spreadsheets write them. Without a zone, a time is in UTC."""

import re
from datetime import UTC, datetime

from foreshock_codegen.errors import InputError
from foreshock_codegen.files.wording import show

FIRST_SECOND = datetime(1, 1, 1, tzinfo=UTC).timestamp()
LAST_SECOND = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC).timestamp()

_USE_ISO = "Write ISO 8601, such as 2024-01-31T14:30:00Z, or Unix seconds."
_SECONDS = re.compile(r"-?\d+(?:\.\d+)?")
# As Unix seconds, these would all fall in 1970.
_DATE_AS_NUMBER = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d|[2-6]\d{4}\.\d*[1-9]\d*")
_CLOCK = r"(?:[ T]+(?P<hour>\d\d?)(?P<rest>:\d\d[\d:.,]*) ?(?P<zone>Z|UTC|GMT|[+-][\d:]+)?)?"
_OTHER_FORMS = (
    re.compile(r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)" + _CLOCK),
    re.compile(r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})" + _CLOCK),
)
_DAY_OR_MONTH_FIRST = re.compile(r"\d\d?[/-]\d\d?[/-]\d\d")


def parse_time(text: str) -> float:
    """Unix seconds, from those or from a date with the year first, or as `31.01.2024`."""
    if _SECONDS.fullmatch(text):
        return _unix_seconds(text)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _other_form(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _unix_seconds(text: str) -> float:
    if _DATE_AS_NUMBER.fullmatch(text):
        problem = f"{show(text)} may be Unix seconds or a date written as a number"
        raise InputError(problem, remedy="Write ISO 8601, such as 2024-01-31T14:30:00Z.")
    seconds = float(text)
    if not FIRST_SECOND <= seconds <= LAST_SECOND:
        problem = f"{show(text)} is too large for Unix seconds"
        raise InputError(problem, remedy="If these are milliseconds, divide them by 1000.")
    return seconds


def _other_form(text: str) -> datetime:
    if _DAY_OR_MONTH_FIRST.match(text):
        raise InputError(f"{show(text)} may have the day or the month first", remedy=_USE_ISO)
    refusal = InputError(f"{show(text)} is not a time", remedy=_USE_ISO)
    found = next(filter(None, (form.fullmatch(text.upper()) for form in _OTHER_FORMS)), None)
    if found is None:
        raise refusal
    part = found.groupdict("")
    zone = part["zone"].strip("ZUTCGM")
    iso = f"{part['year']}-{part['month']:0>2}-{part['day']:0>2}T{part['hour']:0>2}{part['rest']}"
    try:
        return datetime.fromisoformat(iso + zone)
    except ValueError:
        raise refusal from None
