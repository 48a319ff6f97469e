"""Numbers as spreadsheets write them, with either decimal mark."""

import math
import re

from foreshock_codegen.errors import InputError
from foreshock_codegen.files.wording import show

_PLAIN = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?")
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<group>[., '])\d{3}(?:(?P=group)\d{3})*(?:[.,]\d+)?")
_FULL_WIDTH = {code + 0xFEE0: code for code in b"+,-.0123456789"}
TYPOGRAPHY = str.maketrans("\u2212\u2013\xa0\u202f\u2009\u2019", "--   '") | _FULL_WIDTH


def parse_number(text: str, *, decimal_marks: str, group_marks: str = "") -> float:
    """A finite number. The marks say how to read `1,234` and `1.234`; other forms need no help."""
    plain = text if text.isascii() else text.translate(TYPOGRAPHY)
    if (ambiguous := _AMBIGUOUS.fullmatch(plain)) and ambiguous[1] not in decimal_marks:
        whole = plain.replace(ambiguous[1], "")
        if ambiguous[1] in group_marks:
            return float(whole)
        raise InputError(
            f'{show(text)} is ambiguous: "{ambiguous[1]}" may mark decimals or thousands',
            remedy=f"Write {plain}0 for the one, or {whole} for the other.",
        )
    ungrouped = _without_groups(plain)
    if ungrouped is None or not math.isfinite(number := float(ungrouped.replace(",", "."))):
        remedy = "Write digits alone, with any sign in front, as in -12.5."
        raise InputError(f"{show(text)} is not a number", remedy=remedy)
    return number


def proven_decimal_mark(text: str) -> str:
    """The decimal mark that this cell is evidence of: `,` for `1,5`, but none for `1,500`."""
    plain = text.translate(TYPOGRAPHY)
    if _AMBIGUOUS.fullmatch(plain):
        return ""
    ungrouped = _without_groups(plain) or ""
    return next((mark for mark in ".," if mark in ungrouped), "")


def _without_groups(text: str) -> str | None:
    if _PLAIN.fullmatch(text):
        return text
    grouped = _GROUPED.fullmatch(text)
    if grouped and all(len(group) == 3 for group in _whole_groups(text, grouped["group"])):
        return text.replace(grouped["group"], "")
    return None


def _whole_groups(text: str, mark: str) -> list[str]:
    """The digits after each group mark, which tell `1.234.567` from the version `1.234.5`."""
    return re.findall(rf"{re.escape(mark)}(\d+)", text)
